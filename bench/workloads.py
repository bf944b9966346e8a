"""Regatta's models against Python's, on the same PyTorch build, threads, shapes and precision.

All the sides of a row stay resident and take turns, in an order that is reversed from one round to the
next. A side that waits is stopped, so that its threads do not spin. A ratio is the median over the rounds.
"""

import argparse
import json
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.stack import BIN, median_interval

TURN_SECONDS = 0.03  # The runner's.
FEWEST_SECONDS = {"cpu": 15, "cuda": 4}
GEMM_SIDE = {"cpu": 2048, "cuda": 8192}
REFERENCE = Path(__file__).parent / "support" / "reference.py"


@dataclass
class Row:
    batches: dict[str, int]  # By device.
    target: float  # Against stock PyTorch.
    settings: tuple[str, ...]  # Of which the best is the other yardstick.
    params: tuple[str, ...] = ()
    turns: int = 1  # In a row, in each round. Short steps need several, since threads are slow to wake.


# "options" is channels-last, a fused optimiser and cuDNN's autotuning. "frozen" and "compiled" have them too.
ROWS = {
    "resnet50-infer": Row({"cpu": 16, "cuda": 128}, 1.6, ("frozen", "compiled")),
    "resnet50-train": Row({"cpu": 16, "cuda": 128}, 1.3, ("options", "compiled")),
    "mnist-train": Row({"cpu": 128, "cuda": 128}, 1.3, ("options", "compiled"), turns=7),
    "transformer-infer": Row({"cpu": 8, "cuda": 64}, 1.05, ("frozen", "compiled"), ("window=126",)),
    "bert-finetune": Row({"cpu": 8, "cuda": 64}, 1.05, ("options", "compiled")),
}


class Side:
    def __init__(self, cleanup: ExitStack, *command: object) -> None:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(list(map(str, command)), text=True, **pipes)
        cleanup.callback(self.process.kill)
        self.metrics: dict[str, Any] = {}

    def warm_up(self) -> None:
        self.read("awaits_turn")
        self.process.send_signal(signal.SIGSTOP)

    def read(self, wanted: str) -> Any:
        for line in self.process.stdout or ():
            event = json.loads(line)
            if wanted in event:
                return event[wanted]
            if "failure" in event:
                raise ChildProcessError(event["failure"])
            self.metrics |= event.get("metrics", {})
        raise ChildProcessError(f"{self.process.args!r} ended early")

    def tell(self, letter: str) -> None:
        self.process.send_signal(signal.SIGCONT)
        print(letter, end="", file=self.process.stdin, flush=True)

    def take_turns(self, count: int) -> None:
        for _ in range(count):
            self.tell("t")
            self.read("awaits_turn")
        self.process.send_signal(signal.SIGSTOP)

    def finish(self, turns: int) -> list[float]:
        """The steps a second in each round."""
        self.tell(".")
        steps = self.read("steps")
        self.gflop_a_step = (
            steps.get("work", [0])[-1] * self.metrics.get("flop_per_item", {"value": 1})["value"]
        )
        rates, turn = [], []
        for seconds in steps["seconds"][steps["warmup"] :]:
            turn.append(seconds)
            if sum(turn) >= TURN_SECONDS:
                rates.append(len(turn) / sum(turn))
                turn = []
        return [statistics.median(rates[first : first + turns]) for first in range(0, len(rates), turns)]


def play(sides: list[Side], rounds: int, seconds: float, turns: int) -> None:
    start = time.monotonic()
    while rounds > 0 or time.monotonic() - start < seconds:
        for side in sides:
            side.take_turns(turns)
        sides.reverse()
        rounds -= 1


def ratio(ours: list[float], theirs: list[float], scale: float = 1) -> str:
    ratios = [scale * a / b for a, b in zip(ours, theirs, strict=True)]
    return "{:.2f} ({:.2f} to {:.2f})".format(*median_interval(ratios))


def start_sides(cleanup: ExitStack, workload: str, dtype: str, device: str, runner: Path) -> dict[str, Side]:
    """They warm up one at a time, since cuDNN and Inductor choose kernels by timing them."""
    row = ROWS[workload]
    batch = row.batches[device]
    scripts = {
        settings: Side(cleanup, sys.executable, REFERENCE, workload, device, dtype, batch, settings)
        for settings in ("stock", *row.settings)
    }
    model = (workload, f"batch={batch}", *row.params)
    commands = {
        "tuned": (runner, "run", *model, "mode=tuned"),
        "eager": (runner, "run", *model, "mode=eager"),
        "gemm": (runner, "run", "gemm", f"n={GEMM_SIDE[device]}"),
    }
    sides = {}
    for name, command in commands.items():
        sides[name] = Side(cleanup, *command, f"device={device}", f"dtype={dtype}", "--turns=/dev/stdin")
        sides[name].warm_up()
    for script in scripts.values():
        script.tell("w")
        script.warm_up()
    return sides | scripts


def measure(workload: str, dtype: str, options: argparse.Namespace) -> None:
    row = ROWS[workload]
    with ExitStack() as cleanup:
        sides = start_sides(cleanup, workload, dtype, options.device, options.runner)
        play(list(sides.values()), options.rounds, FEWEST_SECONDS[options.device], row.turns)
        rates = {name: side.finish(row.turns) for name, side in sides.items()}
    medians = {name: statistics.median(each) for name, each in rates.items()}
    best = max(("stock", *row.settings), key=lambda name: medians[name])
    products_a_step = sides["tuned"].gflop_a_step / sides["gemm"].gflop_a_step
    print(
        f"{workload} {dtype}: {medians['tuned'] * row.batches[options.device]:.1f} samples a second",
        f"  against stock: {ratio(rates['tuned'], rates['stock'])}, target {row.target}",
        f"  against its best, {best}: {ratio(rates['tuned'], rates[best])}, target 1",
        f"  eager against stock: {ratio(rates['eager'], rates['stock'])}, target 0.97 to 1.1",
        f"  share of gemm: {ratio(rates['tuned'], rates['gemm'], products_a_step)}",
        "  steps a second: " + ", ".join(f"{name} {rate:.3g}" for name, rate in medians.items()),
        sep="\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--dtype", nargs="+", choices=["fp32", "bf16"], default=["fp32", "bf16"])
    parser.add_argument("--rounds", type=int, default=9, help="the fewest; six give an interval")
    parser.add_argument("--device", choices=GEMM_SIDE, default="cpu")
    parser.add_argument(
        "--runner", type=Path, default=BIN / "regatta-runner", help="one for this Python's PyTorch"
    )
    options = parser.parse_args()
    for workload in options.only:
        for dtype in options.dtype:
            measure(workload, dtype, options)


if __name__ == "__main__":
    main()
