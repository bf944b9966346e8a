import subprocess

import numpy as np
import pytest
import torch
from fleet import BUILD, in_python_host
from safetensors.torch import save_file


@pytest.fixture
def probe(tmp_path, inductor_cache):
    """Runs a part of the runner, and returns a function that reads its results."""
    torch.manual_seed(0)

    def run(what, argument="", mode="eager", **inputs):
        save_file(inputs, tmp_path / "inputs.safetensors")
        hosted = mode == "compiled" and what != "optimize"
        program = in_python_host("parity") if hosted else [BUILD / "tests" / "parity_probe"]
        subprocess.run([*program, "run", what, tmp_path, argument, f"mode={mode}"], check=True)
        return lambda name: torch.from_numpy(np.fromfile(tmp_path / f"{name}.f64"))

    return run
