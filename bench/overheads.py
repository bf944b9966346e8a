"""What measuring costs: the harness in each step, and the wait from a command to its result."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.stack import BIN, BUILD, median_interval, output_of, stack

ROUNDS = 6

# Each measures BERT-base with random weights, on one text of 128 tokens, for two seconds.
REGATTA = ("run", "transformer-infer", "batch=1", "window=126", "--duration=2s")
TORCH_TIMER = """
import torch, transformers
from torch.utils.benchmark import Timer
torch.set_grad_enabled(False)
model, ids = transformers.BertModel(transformers.BertConfig()).eval(), torch.randint(30522, (1, 128))
timer = Timer("model(ids)", globals=globals(), num_threads=torch.get_num_threads())
print(timer.blocked_autorange(min_run_time=2))
"""
OPTIMUM = """
import os, sys
from optimum_benchmark import Benchmark, BenchmarkConfig, InferenceConfig, ProcessConfig, PyTorchConfig
if __name__ == "__main__":
    os.chdir(sys.argv[1])
    model = {"model": "google-bert/bert-base-uncased", "task": "feature-extraction", "no_weights": True}
    backend = PyTorchConfig(**model, library="transformers", device="cpu")
    shapes = {"batch_size": 1, "sequence_length": 128}
    scenario = InferenceConfig(duration=2, iterations=1, warmup_runs=3, input_shapes=shapes)
    config = BenchmarkConfig(name="bert", launcher=ProcessConfig(), scenario=scenario, backend=backend)
    print(Benchmark.launch(config).forward.latency.mean)
"""


def seconds_of(*command: object) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def main() -> None:
    nanoseconds = statistics.median(float(output_of(BUILD / "bench" / "empty_steps")) for _ in range(ROUNDS))
    print(f"the harness: {nanoseconds:.0f} ns a step (at most 1,000)")
    with stack(), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "optimum_bert.py").write_text(OPTIMUM)
        commands = {
            "regatta run gemm --duration 1s (at most 2.5)": (BIN / "regatta", "run", "gemm", "--duration=1s"),
            "regatta": (BIN / "regatta", *REGATTA),
            "torch.utils.benchmark": (sys.executable, "-c", TORCH_TIMER),
            "optimum-benchmark": (sys.executable, folder / "optimum_bert.py", folder),
        }
        # The first round warms the caches of files and of bytecode.
        rounds = [[seconds_of(*command) for command in commands.values()] for _ in range(ROUNDS + 1)][1:]
        for tool, times in zip(commands, zip(*rounds, strict=True), strict=True):
            print("{}: {:.2f} s ({:.2f} to {:.2f})".format(tool, *median_interval(list(times))))


if __name__ == "__main__":
    main()
