"""What Regatta's gemm reports through the whole stack, against a bare cblas_sgemm loop on the same library.

The two take turns in fresh processes, and swap order from one pair to the next so that drift cancels.
"""

import statistics
import sys

from support.stack import BUILD, median_interval, output_of, regatta, stack

TARGET = 0.97
PAIRS = 60
SECONDS = 0.5
N = 768
BARE_LOOP = BUILD / "bench" / "sgemm_loop"


def regatta_rate(threads: int) -> float:
    job = regatta("run", "gemm", f"n={N}", f"threads={threads}", "device=cpu", f"--duration={SECONDS}s")
    return float(job["runs"][0]["metrics"]["throughput"]["value"])


def bare_rate(threads: int) -> float:
    return float(output_of(BARE_LOOP, N, threads, SECONDS))


def compare(threads: int) -> bool:
    ours: list[float] = []
    bare: list[float] = []
    for pair in range(PAIRS):
        for rates, measure in [(ours, regatta_rate), (bare, bare_rate)][:: 1 if pair % 2 else -1]:
            rates.append(measure(threads))
    ratios = [a / b for a, b in zip(ours, bare, strict=True)]
    ratio, low, high = median_interval(ratios)
    print(
        f"n={N} threads={threads}: regatta {statistics.median(ours):.1f} GFLOP/s, "
        f"cblas_sgemm {statistics.median(bare):.1f} GFLOP/s, ratio {ratio:.3f} ({low:.3f} to {high:.3f}), "
        f"target {TARGET}: {'met' if ratio >= TARGET else 'MISSED'}",
        flush=True,
    )
    return ratio >= TARGET


def main() -> int:
    with stack():
        cpus = int(regatta("agents")["agents"][0]["labels"]["cpus"])
        met = [compare(threads) for threads in sorted({1, cpus})]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
