"""Execution modes, math libraries, and a model's share of the gemm rate."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from fleet import ROOT, Fleet, in_python_host, value

BRIEFLY = ("--duration", "100ms")
SMALL_RESNET = ("resnet50-infer", "size=64", "batch=2", *BRIEFLY)
BLIS = next(Path(sys.prefix, "lib").glob("libblis.*"))


def assert_learn_alike(run, eager):
    """One activation that rounds to the other side of a ReLU grows to a few thousandths in two epochs."""
    for ours, theirs in zip(run["epochs"], eager["epochs"], strict=True):
        assert (ours["loss"], ours["val_loss"]) == pytest.approx(
            (theirs["loss"], theirs["val_loss"]), abs=0.01
        )


@pytest.mark.parametrize(
    "workload",
    [SMALL_RESNET, ("transformer-infer", "model=bert-small", "batch=2", "window=8", "stride=8", *BRIEFLY)],
)
def test_inference_does_the_same_work_in_every_mode_and_precision(solo, workload):
    runs = solo.json("run", *workload, "mode=eager,graph,tuned", "dtype=fp32,bf16")["runs"]
    assert [run["environment"]["mode"] for run in runs] == ["eager"] * 2 + ["graph"] * 2 + ["tuned"] * 2
    assert [value(run, "flop_per_item") for run in runs] == pytest.approx(
        [value(runs[0], "flop_per_item")] * 6
    )
    assert ["compile_time" in run["metrics"] for run in runs] == [False, False, True, True, False, False]


def test_tuned_training_gives_eagers_losses_and_a_cpu_has_no_graph_for_it(solo, stripes):
    job = solo.json("run", "mnist-train", f"data={stripes}", "batch=64", "epochs=2", "mode=eager,tuned,graph")
    eager, tuned, graph = job["runs"]
    assert_learn_alike(tuned, eager)
    assert tuned["environment"]["math_library"] == eager["environment"]["math_library"]
    assert (graph["state"], graph["reason"]) == ("skipped", "unsupported")


def test_a_recorded_training_step_takes_each_batch_and_gives_eagers_losses(stripes):
    host = in_python_host(host=ROOT / "tests/stand_ins/graph_host.py")

    def metrics(mode):
        # The last batch of an epoch is short, so there are two graphs.
        command = [*host, "run", "mnist-train", f"data={stripes}", "batch=64", "epochs=2", f"mode={mode}"]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        return {
            name: each["value"]
            for line in lines
            for name, each in json.loads(line).get("metrics", {}).items()
        }

    eager, graph = metrics("eager"), metrics("graph")
    for name in ("loss", "val_loss", "accuracy", "flop_per_item"):
        assert graph[name] == pytest.approx(eager[name], rel=1e-4)  # A graph has the fused optimiser.
    assert graph["compile_time"] > 0


def test_a_compiled_training_step_gives_eagers_losses_and_can_take_turns(inductor_cache, stripes, tmp_path):
    with Fleet(tmp_path) as fleet:
        job = fleet.json(
            "run", "mnist-train", f"data={stripes}", "batch=60", "epochs=2", "mode=eager,compiled"
        )
        sides = ("--a", "mode=eager", "--b", "mode=compiled", "--budget", "1s")
        ab_run = fleet.json("ab", "mnist-train", "batch=60", *sides)
        assert ab_run["environment"]["stopped_by"] == "turns"
    eager, compiled = job["runs"]
    assert_learn_alike(compiled, eager)
    assert value(compiled, "flop_per_item") == pytest.approx(value(eager, "flop_per_item"))
    assert compiled["environment"]["compiler"] == "Inductor"
    assert value(compiled, "compile_time") > 0


def test_an_int8_product_passes_its_check_and_a_cpu_has_no_fp8(solo):
    int8, fp8 = solo.json("run", "gemm", "n=64", "dtype=int8,fp8", *BRIEFLY)["runs"]
    assert value(int8, "throughput") > 0
    assert fp8["reason"] == "unsupported"


def test_a_comparison_says_that_its_modes_differ(solo):
    jobs = [solo.json("run", *SMALL_RESNET, *mode)["job"] for mode in ([], ["mode=eager"])]
    assert "rows differ in mode: eager; tuned" in solo.cli("compare", *jobs).stdout


def test_a_model_gets_its_share_of_a_gemm_at_its_precision_even_one_run_later(solo):
    job = solo.json("run", *SMALL_RESNET, "dtype=fp32,bf16")
    assert "gemm_share" not in job["runs"][0]["metrics"]
    gemms = solo.json("run", "gemm", "n=64,256", *BRIEFLY)["runs"]
    fp32, bf16 = solo.runs(job["job"])
    best = max(value(run, "throughput") for run in gemms)
    assert value(fp32, "gemm_share") == pytest.approx(value(fp32, "flops") / best)
    assert "gemm_share" not in bf16["metrics"]
    for command in ("show", "compare"):
        assert "gemm_share" in solo.cli(command, job["job"]).stdout


def test_one_sweep_multiplies_with_each_library_and_names_it(trusting):
    runs = trusting.json("run", "gemm", "n=200", f"blas=OpenBLAS,{BLIS}", "dtype=fp32,fp64", *BRIEFLY)["runs"]
    assert [run["environment"]["math_library"].split()[0] for run in runs] == ["OpenBLAS"] * 2 + ["BLIS"] * 2
    assert runs[0]["environment"]["math_kernel"] != runs[2]["environment"]["math_kernel"]


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        (["blas=" + ("mkl" if sys.platform == "darwin" else "accelerate")], 0, "loader does not find"),
        (["blas=openblas", "dtype=bf16"], 0, "only fp32 and fp64"),
        (["blas=libc.so.6"], 1, "or a path with a slash"),
        (["blas=/nowhere/libblas.so"], 1, "cannot load the library /nowhere/libblas.so"),
        ([f"blas={next(Path(sys.prefix, 'lib').glob('libz.*'))}"], 1, "has no cblas_sgemm"),
    ],
)
def test_a_library_that_cannot_be_used_says_why(trusting, settings, status, message):
    assert message in trusting.run("gemm", *settings, status=status)["message"]


def test_a_librarys_path_needs_leave_to_run_code_from_both_the_token_and_the_agent(solo, trusting):
    assert "--allow models" in solo.run("gemm", f"blas={BLIS}")["message"]
    token = trusting.token("submitter")
    for command in (
        ("run", "gemm", f"BLAS=torch,{BLIS}"),
        ("ab", "gemm", "--a", "blas=torch", "--b", f"blas={BLIS}"),
    ):
        assert "--allow-code" in trusting.cli(*command, token=token, status=3).stderr
