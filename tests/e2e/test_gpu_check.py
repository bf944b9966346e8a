"""`./dev gpu-check`, on the CPU and with the runner that is built already."""

import os
import subprocess
import sys

from fleet import BIN, ROOT


def gpu_check(folder, *options):
    command = [ROOT / "dev", "gpu-check", "--runner", BIN / "regatta-runner", *options]
    env = os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_it_reports_a_row_that_it_measured(tmp_path):
    assert gpu_check(tmp_path, "--device", "cpu", "--only", "gemm-768").returncode == 0
    report = (tmp_path / "gpu-check.md").read_text()
    assert "| Measuring gemm-768 | passed |" in report
    assert "against a bare loop: " in report


def test_what_it_had_no_time_for_is_named_and_is_no_pass(tmp_path):
    assert gpu_check(tmp_path, "--device", "cpu", "--minutes", "0", "-o", "r.md").returncode == 1
    assert "| Measuring bert-finetune | not run, for lack of time |" in (tmp_path / "r.md").read_text()


def test_without_a_gpu_it_says_so_and_writes_nothing(tmp_path):
    assert "finds no GPU" in gpu_check(tmp_path).stderr
    assert not list(tmp_path.iterdir())
