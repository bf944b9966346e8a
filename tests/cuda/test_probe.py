"""The agent's probe on a real NVIDIA GPU.

Run it with a Python whose PyTorch has CUDA: `./dev build && python3 -m pytest tests/cuda/test_probe.py`.
"""

import json
import statistics
import subprocess
import sys

import pytest
import torch
from fleet import BIN, Fleet, value

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and a PyTorch with CUDA")


def test_the_probe_reads_what_nvidia_smi_does(tmp_path):
    env, file = Fleet(tmp_path).env, tmp_path / "results.json"
    agent = BIN / "regatta-agent"
    subprocess.run([agent, "runtime", "add", "gpu", "--python", sys.executable], env=env, check=True)
    gemm = [agent, "run", "gemm", "n=8192", "dtype=fp16", "device=cuda", "runtime=gpu", "--duration", "8s"]
    fields = "uuid,name,utilization.gpu,power.draw,memory.used"
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits", "--loop-ms=100"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as smi:
        try:
            subprocess.run([*gemm, "-o", file], env=env, check=True)
        finally:
            smi.terminate()
        rows = [line.split(", ") for line in smi.stdout.read().splitlines()[:-1]]
    run = json.loads(file.read_text())["runs"][0]["run"]["result"]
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
