"""The agent and the runner on a real NVIDIA GPU. They need no server.

Run them with a Python whose PyTorch has CUDA: `./dev build && python3 -m pytest tests/cuda`.
"""

import json
import random
import statistics
import subprocess
import sys

import pytest
import torch
from fleet import BIN, Fleet, value
from PIL import Image

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and a PyTorch with CUDA")
BRIEFLY = ("--duration", "300ms")
MODES = "mode=eager,graph,tuned"


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """Makes runs with a runner that is built for this Python, and returns them."""
    home = tmp_path_factory.mktemp("agent")
    env = Fleet(home).env
    add = [BIN / "regatta-agent", "runtime", "add", "gpu", "--python", sys.executable]
    subprocess.run(add, env=env, check=True)

    def run(*arguments, device="cuda", status=0):
        file = home / "results.json"
        command = [BIN / "regatta-agent", "run", *arguments, f"device={device}", "runtime=gpu", "-o", file]
        assert subprocess.run(command, env=env).returncode == status
        entries = [entry["run"] for entry in json.loads(file.read_text())["runs"]]
        return [entry | entry.get("result", {}) for entry in entries]

    return run


def graphs(runs):
    return [run["environment"].get("graph") == "CUDA graph" for run in runs]


def assert_learn_alike(runs):
    for name in ("loss", "val_loss"):
        assert [value(run, name) for run in runs] == pytest.approx(
            [value(runs[0], name)] * len(runs), rel=2e-3
        )


def test_products_pass_their_check_at_each_precision(agent):
    runs = agent("gemm", "n=2048", "dtype=fp32,fp64,fp16", *BRIEFLY)
    assert [run["environment"]["tf32"] for run in runs] == ["off"] * 3


def test_every_way_of_moving_memory_passes_its_check(agent):
    runs = agent("bandwidth", "op=copy,triad,to-device,to-host", *BRIEFLY)
    assert all(value(run, "throughput") > 0 for run in runs)


@pytest.mark.parametrize("workload", [("resnet50-infer",), ("transformer-infer", "model=bert-small")])
def test_inference_passes_its_check_in_every_mode(agent, workload):
    runs = agent(*workload, MODES, "dtype=fp32,fp16", *BRIEFLY)
    assert graphs(runs) == [False, False, True, True, False, False]
    assert [value(run, "flop_per_item") for run in runs] == pytest.approx(
        [value(runs[0], "flop_per_item")] * 6
    )


def test_mnist_learns_in_every_mode_what_the_cpu_does(agent, stripes):
    arguments = ("mnist-train", f"data={stripes}", "batch=64", "epochs=1")
    runs = agent(*arguments, "mode=eager", device="cpu") + agent(*arguments, MODES)
    assert graphs(runs) == [False, False, True, False]
    assert_learn_alike(runs)


def test_resnet_learns_from_files_in_every_mode_what_the_cpu_does(agent, tmp_path):
    generator = random.Random(0)
    for split in ("train", "val"):
        for i in range(80):
            (folder := tmp_path / split / str(i % 4)).mkdir(parents=True, exist_ok=True)
            Image.frombytes("RGB", (4, 4), generator.randbytes(48)).resize((90, 70)).save(folder / f"{i}.png")
    arguments = ("resnet50-train", f"data={tmp_path}", "size=64", "epochs=1", "lr=1e-6")
    assert_learn_alike(agent(*arguments, "mode=eager", device="cpu") + agent(*arguments, MODES))


def test_bert_learns_the_same_in_every_mode(agent, tmp_path):
    generator = random.Random(0)
    words = [f"w{i}" for i in range(20)]
    (tmp_path / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words]))
    for split in ("train", "dev"):
        texts = [generator.choices(words, k=8) for _ in range(200)]
        rows = [f"{' '.join(text)}\t{words.index(text[0]) % 2}" for text in texts]
        (tmp_path / f"{split}.tsv").write_text("\n".join(rows))
    runs = agent("bert-finetune", "model=bert-small", f"data={tmp_path}", f"tokenizer={tmp_path}", MODES)
    assert graphs(runs) == [False, True, False]
    assert_learn_alike(runs)


@pytest.mark.parametrize("workload", [("yolov5s-train", "size=128"), ("mnist-train", "dtype=fp16")])
def test_a_step_that_no_graph_can_hold_says_so_and_runs_tuned(agent, workload):
    graph, tuned = agent(*workload, "mode=graph,tuned", *BRIEFLY)
    assert graph["reason"] == "unsupported"
    assert value(tuned, "throughput") > 0


def test_a_profile_sees_the_operators_of_a_tuned_step(agent):
    (run,) = agent("resnet50-infer", "--profile", *BRIEFLY)
    assert "conv" in run["cost_centres"][0]["name"]


def test_the_largest_batch_fits_and_twice_as_many_do_not(agent):
    arguments = ("resnet50-train", "size=2048", "dtype=fp16", *BRIEFLY)
    (run,) = agent(*arguments, "batch=max", "mode=eager")
    largest = int(value(run, "largest_batch"))
    fits, exceeds = agent(*arguments, f"batch={largest},{2 * largest}", "mode=eager", status=1)
    assert value(fits, "peak_allocated_memory") > 0.5 * torch.cuda.mem_get_info()[1]
    assert exceeds["reason"] == "out-of-memory"


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_saved_model_gives_the_cpus_output(agent, tmp_path):
    torch.jit.trace(torch.nn.Linear(64, 64), torch.randn(8, 64)).save(tmp_path / "model.pt")
    (run,) = agent("model", f"file={tmp_path}/model.pt", "input=f32:8x64", "check=cpu", *BRIEFLY)
    assert value(run, "output_error") < 1e-5


def test_the_probe_reads_what_nvidia_smi_does(agent):
    fields = "uuid,name,utilization.gpu,power.draw,memory.used"
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits", "--loop-ms=100"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as smi:
        try:
            (run,) = agent("gemm", "n=8192", "dtype=fp16", "--duration", "8s")
        finally:
            smi.terminate()
        rows = [line.split(", ") for line in smi.stdout.read().splitlines()[:-1]]
    (device,) = run["devices"]
    own = [row for row in rows if row[:2] == [device["id"], device["model"]]]
    busy = [row for row in own if float(row[2]) > 50]
    theirs = {
        "utilization": statistics.median(float(row[2]) for row in busy) / 100,
        "power": statistics.median(float(row[3]) for row in busy),
        "peak_memory": max(float(row[4]) for row in own) * 2**20,
    }
    ours = {name: value(run, name) for name in theirs}
    print("The probe:", ours, "nvidia-smi:", theirs)
    assert ours == pytest.approx(theirs, rel=0.05)
