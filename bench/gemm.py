"""What Regatta's gemm reports through the whole stack, against a bare cblas_sgemm loop on the same library.

The two take turns in fresh processes, and swap order from one pair to the next so that drift cancels.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 0.97
PAIRS = 60
SECONDS = 0.5
N = 768
BARE_LOOP = Path(__file__).resolve().parent.parent / "build" / "bench" / "sgemm_loop"


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def regatta_rate(threads: int) -> float:
    job = output_of(
        "regatta",
        "run",
        "gemm",
        f"n={N}",
        f"threads={threads}",
        "device=cpu",
        f"--duration={SECONDS}s",
        "--json",
    )
    return float(json.loads(job)["runs"][0]["metrics"]["throughput"]["value"])


def bare_rate(threads: int) -> float:
    return float(output_of(BARE_LOOP, N, threads, SECONDS))


def median_interval(values: list[float]) -> tuple[float, float]:
    """The order statistics that hold the median with at least 95% confidence, whatever the distribution."""
    n = len(values)
    rank = max(k for k in range(n // 2) if sum(math.comb(n, i) for i in range(k + 1)) / 2**n <= 0.025)
    return sorted(values)[rank], sorted(values)[-1 - rank]


def compare(threads: int) -> bool:
    ours: list[float] = []
    bare: list[float] = []
    for pair in range(PAIRS):
        for rates, measure in [(ours, regatta_rate), (bare, bare_rate)][:: 1 if pair % 2 else -1]:
            rates.append(measure(threads))
    ratios = [a / b for a, b in zip(ours, bare, strict=True)]
    ratio = statistics.median(ratios)
    low, high = median_interval(ratios)
    print(
        f"n={N} threads={threads}: regatta {statistics.median(ours):.1f} GFLOP/s, "
        f"cblas_sgemm {statistics.median(bare):.1f} GFLOP/s, ratio {ratio:.3f} ({low:.3f} to {high:.3f}), "
        f"target {TARGET}: {'met' if ratio >= TARGET else 'MISSED'}",
        flush=True,
    )
    return ratio >= TARGET


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        os.environ["REGATTA_HOME"] = home
        os.environ.pop("REGATTA_SERVER", None)
        try:
            output_of("regatta", "up")
            cpus = int(json.loads(output_of("regatta", "agents", "--json"))["agents"][0]["labels"]["cpus"])
            met = [compare(threads) for threads in sorted({1, cpus})]
        finally:
            output_of("regatta", "down")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
