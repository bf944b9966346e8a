"""What the agent costs: its memory, its CPU when idle and while it samples, and a workload's speed under it.

For the last, the same runner measures the same product with and without an agent, in fresh processes that
swap order from one pair to the next. It reads /proc, so it needs Linux.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from support.stack import median_interval, output_of, regatta, stack

WATCHED_SECONDS = 30
SECONDS = 0.5
WORK = ("gemm", "n=768", "threads=1", "device=cpu")


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond."""
    return (
        sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def share_of_a_core(pid: int) -> float:
    before = cpu_seconds(pid)
    time.sleep(WATCHED_SECONDS)
    return (cpu_seconds(pid) - before) / WATCHED_SECONDS


def peak_megabytes(pid: int) -> float:
    (line,) = [
        line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM")
    ]
    return int(line.split()[1]) * 1024 / 1e6


def rate_with_agent() -> float:
    return float(regatta("run", *WORK, f"--duration={SECONDS}s")["runs"][0]["metrics"]["throughput"]["value"])


def rate_alone() -> float:
    events = map(json.loads, output_of("regatta-runner", "run", *WORK, f"--seconds={SECONDS}").splitlines())
    (steps,) = [event["steps"] for event in events if "steps" in event]
    return float(sum(steps["work"][steps["warmup"] :]) / sum(steps["seconds"][steps["warmup"] :]))


def speed_ratio(pair: int) -> float:
    rates = {measure: measure() for measure in [rate_with_agent, rate_alone][:: 1 if pair % 2 else -1]}
    return rates[rate_with_agent] / rates[rate_alone]


def judge(what: str, figure: str, target: str, met: bool) -> bool:
    print(f"{what}: {figure}, target {target}: {'met' if met else 'MISSED'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100)
    options = parser.parse_args()

    with stack():
        agent = int(regatta("status")["pids"]["agent"])
        time.sleep(2)
        idle = share_of_a_core(agent)
        job = regatta("run", *WORK, f"--duration={WATCHED_SECONDS + 5}s", "--detach")["job"]
        time.sleep(3)
        sampling = share_of_a_core(agent)
        regatta("wait", job)
        met = [
            judge("idle", f"{idle:.3%} of a core", "0.2%", idle <= 0.002),
            judge("sampling at 10 Hz", f"{sampling:.3%} of a core", "1%", sampling <= 0.01),
        ]
        ratio, low, high = median_interval([speed_ratio(pair) for pair in range(options.pairs)])
        met.append(
            judge("speed with an agent", f"{ratio:.3f} ({low:.3f} to {high:.3f})", "0.99", ratio >= 0.99)
        )
        memory = peak_megabytes(agent)
        met.append(judge("resident at its peak", f"{memory:.1f} MB", "40 MB", memory <= 40))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
