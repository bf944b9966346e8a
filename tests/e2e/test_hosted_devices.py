"""Devices that defer their work, through PyTorch's own `lazy` backend."""

import json
import statistics
import subprocess
import sys

import pytest
from fleet import BUILD, WITHOUT_TRIALS, value


def test_training_gives_the_cpus_losses_and_reports_compilation_apart(solo, stripes):
    cpu, lazy = solo.json(
        "run", "mnist-train", f"data={stripes}", "batch=64", "epochs=2", WITHOUT_TRIALS, "device=cpu,lazy"
    )["runs"]
    for ours, theirs in zip(lazy["epochs"], cpu["epochs"], strict=True):
        assert (ours["loss"], ours["val_loss"]) == pytest.approx(
            (theirs["loss"], theirs["val_loss"]), rel=1e-3
        )
    assert value(lazy, "compile_time") > 0
    assert "compile_time" not in cpu["metrics"]


@pytest.mark.parametrize(
    "workload",
    [
        ("gemm", "n=64"),
        ("resnet50-infer", "size=64", "batch=2"),
        ("transformer-infer", "model=bert-small", "batch=2", "window=8", "stride=8"),
        ("bert-finetune", "model=bert-small", "batch=2", "length=8"),
    ],
)
def test_each_kind_of_workload_passes_its_output_check(solo, workload):
    assert value(solo.run(*workload, "device=lazy", "--duration", "100ms"), "compile_time") > 0


def test_the_clock_waits_for_the_device(solo):
    """A product that was only recorded would take microseconds, at a rate that no CPU core comes near."""
    lazy = solo.run("gemm", "n=2048", "threads=1", "device=lazy", "--duration", "500ms")
    assert value(lazy, "throughput") < 10_000


def test_what_such_a_device_cannot_measure_is_skipped(solo):
    assert solo.run("bandwidth", "mib=1", "device=lazy")["reason"] == "unsupported"
    assert "has no xla device" in solo.run("gemm", "device=xla")["message"]


def test_steps_are_timed_in_windows_and_latencies_apart(solo):
    job = solo.json("run", "gemm", "n=32", "device=cpu,lazy", "--duration", "500ms")["job"]
    cpu, lazy = solo.json("show", job, "--steps")["runs"]
    assert ("timing" in cpu["environment"], lazy["environment"]["timing"]) == (False, "windows")
    assert lazy["steps"]["pooled"]
    assert max(lazy["steps"]["work"]) > 10 * lazy["steps"]["work"][0]
    assert value(lazy, "latency_p50") == pytest.approx(
        statistics.median(lazy["steps"]["latencies"]), rel=0.02
    )


@pytest.mark.parametrize("words", ["Invalid buffer size: 20.00 GB", "Allocation failed for size::1073741824"])
def test_a_vendors_words_for_a_full_device_mean_out_of_memory(words):
    script = f"import regatta_host; regatta_host.report_exception(RuntimeError({words!r}))"
    events = subprocess.run([sys.executable, "-c", script], cwd=BUILD / "lib", capture_output=True).stdout
    assert json.loads(events)["failure"] == {"reason": "out-of-memory", "message": words}
