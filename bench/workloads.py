"""Regatta's workloads against Python's, on the same PyTorch build, threads, shapes and precision.

All the sides of a row stay resident and take turns. A ratio is the median over the rounds.
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from support.sides import Side, play
from support.stack import BIN, median_interval

FEWEST_SECONDS = {"cpu": 15, "cuda": 4}
GEMM_SIDE = {"cpu": 2048, "cuda": 8192}
REFERENCE = Path(__file__).parent / "support" / "reference.py"


@dataclass
class Row:
    workload: str
    sizes: dict[str, int]  # The batch, or a matrix's side, by device.
    settings: tuple[str, ...] = ()  # Python's, other than stock.
    params: tuple[str, ...] = ()
    turns: int = 1  # In a row, in each round on a CPU. Short steps need several: threads are slow to wake.


# "options" is channels-last, a fused optimiser and cuDNN's autotuning. "frozen" and "compiled" have them too.
ROWS = {
    "gemm-768": Row("gemm", {"cpu": 768, "cuda": 768}, turns=7),
    "gemm-8192": Row("gemm", {"cpu": 8192, "cuda": 8192}),
    "resnet50-infer": Row("resnet50-infer", {"cpu": 16, "cuda": 128}, ("frozen", "compiled")),
    "resnet50-train": Row("resnet50-train", {"cpu": 16, "cuda": 128}, ("options", "compiled")),
    "mnist-train": Row("mnist-train", {"cpu": 128, "cuda": 128}, ("options", "compiled"), turns=7),
    "transformer-infer": Row(
        "transformer-infer", {"cpu": 8, "cuda": 64}, ("frozen", "compiled"), ("window=126",)
    ),
    "bert-finetune": Row("bert-finetune", {"cpu": 8, "cuda": 64}, ("options", "compiled")),
}


def targets(row: Row, device: str, dtype: str) -> dict[str, float]:
    """For the speed of `tuned` over that of stock PyTorch and of its best, and for its share of `gemm`."""
    if row.workload == "gemm":
        return {"stock": 0.97}
    if row.workload == "mnist-train":
        return {"stock": 3} if device == "cuda" else {"stock": 1.3, "best": 1}
    if device == "cuda":
        return {"best": 1}
    stock = {"stock": {"resnet50-infer": 1.6, "resnet50-train": 1.3}.get(row.workload, 1.05)}
    if row.workload.endswith("infer"):
        return stock | {"best": 1.1 if dtype == "fp32" else 1}
    return stock | ({"best": 1.2, "gemm": 0.85} if dtype == "fp32" else {"best": 1.2})


def ratio(ours: list[float], theirs: list[float], target: float | None = None, scale: float = 1) -> str:
    median, low, high = median_interval([scale * a / b for a, b in zip(ours, theirs, strict=True)])
    verdict = f", target {target}: {'met' if median >= target else 'missed'}" if target else ""
    return f"{median:.2f} ({low:.2f} to {high:.2f}){verdict}"


class Benchmark:
    """One row at one precision."""

    def __init__(self, name: str, dtype: str, options: argparse.Namespace) -> None:
        self.name, self.row, self.dtype, self.options = name, ROWS[name], dtype, options
        self.size = self.row.sizes[options.device]

    def runner(self, cleanup: ExitStack, *arguments: str) -> Side:
        shared = (f"device={self.options.device}", f"dtype={self.dtype}", f"--cache={self.options.cache}")
        return Side(cleanup, self.options.runner, "run", *arguments, *shared, "--turns=/dev/stdin")

    def model(self, mode: str) -> tuple[str, ...]:
        return (self.row.workload, f"batch={self.size}", *self.row.params, f"mode={mode}")

    def script(self, cleanup: ExitStack, settings: str) -> Side:
        arguments = (self.row.workload, self.options.device, self.dtype, self.size, settings)
        return Side(cleanup, sys.executable, REFERENCE, *arguments)

    def start_sides(self, cleanup: ExitStack) -> dict[str, Side]:
        """They warm up one at a time, since cuDNN and Inductor choose kernels by timing them."""
        scripts = {settings: self.script(cleanup, settings) for settings in ("stock", *self.row.settings)}
        for script in scripts.values():
            script.await_turn()
        gemm = ("gemm", f"n={GEMM_SIDE[self.options.device]}")
        runs = {"tuned": self.model("tuned"), "eager": self.model("eager"), "gemm": gemm}
        if self.row.workload == "gemm":
            runs = {"tuned": ("gemm", f"n={self.size}")}
        sides = {}
        for name, arguments in runs.items():
            sides[name] = self.runner(cleanup, *arguments)
            sides[name].await_turn()
        for script in scripts.values():
            script.tell("w")
            script.await_turn()
        return sides | scripts

    def measure(self) -> None:
        device = self.options.device
        turns = self.row.turns if device == "cpu" else 1
        with ExitStack() as cleanup:
            sides = self.start_sides(cleanup)
            play(list(sides.values()), self.options.rounds, FEWEST_SECONDS[device], turns)
            rates = {name: side.finish(turns) for name, side in sides.items()}
        print(*self.describe(sides, rates), sep="\n  ", flush=True)

    def describe(self, sides: dict[str, Side], rates: dict[str, list[float]]) -> list[str]:
        medians = {name: statistics.median(each) for name, each in rates.items()}
        tuned, ours, goals = (
            sides["tuned"],
            rates["tuned"],
            targets(self.row, self.options.device, self.dtype),
        )
        if self.row.workload == "gemm":
            return [
                f"{self.name} {self.dtype}: {medians['tuned'] * tuned.gflop_a_step:.1f} GFLOP/s",
                f"against a bare loop: {ratio(ours, rates['stock'], goals['stock'])}",
            ]
        best = max(("stock", *self.row.settings), key=lambda name: medians[name])
        products_a_step = tuned.gflop_a_step / sides["gemm"].gflop_a_step
        return [
            f"{self.name} {self.dtype}: {medians['tuned'] * self.size:.1f} samples a second",
            f"against stock: {ratio(ours, rates['stock'], goals.get('stock'))}",
            f"against its best, {best}: {ratio(ours, rates[best], goals.get('best'))}",
            f"eager against stock: {ratio(rates['eager'], rates['stock'])}, target 0.97 to 1.1",
            f"share of gemm: {ratio(ours, rates['gemm'], goals.get('gemm'), products_a_step)}",
            "steps a second: " + ", ".join(f"{name} {rate:.3g}" for name, rate in medians.items()),
            f"Python's model is from {sides['stock'].environment['model']}",
            f"tuned as {tuned.environment['tuned_as']}, from",
            *(
                f"  {each['name']}: " + (f"{each['rate']:.4g}" if each["rate"] else each["note"])
                for each in tuned.candidates
            ),
        ]


def compile_all(benchmarks: list[Benchmark]) -> None:
    """Fills the cache for all the rows at once. Otherwise each compiles in its own set-up, on one core."""
    with ExitStack() as cleanup:
        sides = []
        for benchmark in benchmarks:
            if "compiled" in benchmark.row.settings:
                sides += [
                    benchmark.script(cleanup, "compiled"),
                    benchmark.runner(cleanup, *benchmark.model("compiled")),
                ]
                sides[-2].tell("w.")
                sides[-1].tell("t.")
        # One that fails, as for lack of memory among so many, tries again when its row is measured.
        for side in sides:
            side.process.communicate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--dtype", nargs="+", choices=["fp32", "bf16"], default=["fp32", "bf16"])
    parser.add_argument("--rounds", type=int, default=9, help="the fewest; six give an interval")
    parser.add_argument("--device", choices=GEMM_SIDE, default="cpu")
    parser.add_argument(
        "--runner", type=Path, default=BIN / "regatta-runner", help="for this Python's PyTorch"
    )
    parser.add_argument("--cache", type=Path, help="keeps compiled code and the choices of mode=tuned")
    parser.add_argument("--compile-only", action="store_true", help="fill --cache for all rows at once")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that no side is left behind, stopped.
    with tempfile.TemporaryDirectory() as temporary:
        options.cache = options.cache or Path(temporary)
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(options.cache.absolute() / "inductor")
        benchmarks = [Benchmark(name, dtype, options) for name in options.only for dtype in options.dtype]
        if options.compile_only:
            compile_all(benchmarks)
            return 0
        status = 0
        for benchmark in benchmarks:
            try:
                benchmark.measure()
            except ChildProcessError as error:
                print(f"{benchmark.name} {benchmark.dtype} failed: {error}", flush=True)
                status = 1
        return status


if __name__ == "__main__":
    sys.exit(main())
