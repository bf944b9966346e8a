"""How often `regatta ab` cries wolf on identical sides, and how often it catches a side that is 3% slower.

The slower side is a second runtime: the same runner, with slow_sgemm.cc preloaded. The two kinds of trial are
mixed, so that both meet the same weather.
"""

import argparse
import statistics
import sys
import time
from collections import Counter
from typing import Any

from support.stack import BUILD, output_of, regatta, stack

MOST_FALSE_ALARMS = 0.05
FEWEST_CATCHES = 0.90


def trial(runtime: str, budget: str) -> Any:
    found = regatta(
        "ab", "gemm", "n=768", "--a", "runtime=default", "--b", f"runtime={runtime}", "--budget", budget
    )
    ratio = found["ratio"]
    print(
        f"{runtime:8} {found['verdict']:13} {ratio['value']:.4f} "
        f"({ratio['low']:.4f} to {ratio['high']:.4f}), {len(found['pairs'])} pairs",
        flush=True,
    )
    return found


def summarise(name: str, trials: list[Any], answers: set[str]) -> float:
    """Returns the share of the trials that gave one of the answers."""
    verdicts = Counter(found["verdict"] for found in trials)
    ratios = [found["ratio"]["value"] for found in trials]
    width = statistics.median((found["ratio"]["high"] - found["ratio"]["low"]) / 2 for found in trials)
    print(f"{name}: {dict(verdicts)}; median ratio {statistics.median(ratios):.4f}, interval ±{width:.2%}")
    return sum(verdicts[answer] for answer in answers) / len(trials)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=10, help="each has a slower trial and three identical ones"
    )
    parser.add_argument("--budget", default="60s")
    options = parser.parse_args()

    with stack() as home:
        slow = home / "slow-runner"
        shim = BUILD / "bench" / "libslow_sgemm.so"
        slow.write_text(f'#!/bin/sh\nLD_PRELOAD="{shim}" exec "{BUILD}/bin/regatta-runner" "$@"\n')
        slow.chmod(0o755)
        output_of("regatta-agent", "runtime", "add", "slow", "--runner", slow)
        while "slow" not in regatta("agents")["agents"][0]["runtimes"]:
            time.sleep(0.5)

        identical: list[Any] = []
        slowed: list[Any] = []
        for _ in range(options.rounds):
            slowed.append(trial("slow", options.budget))
            identical += [trial("default", options.budget) for _ in range(3)]

    false_alarms = summarise("identical", identical, {"faster", "slower"})
    catches = summarise("3% slower", slowed, {"slower"})
    print(f"false alarms {false_alarms:.1%} (at most {MOST_FALSE_ALARMS:.0%})")
    print(f"caught {catches:.1%} (at least {FEWEST_CATCHES:.0%})")
    return 0 if false_alarms <= MOST_FALSE_ALARMS and catches >= FEWEST_CATCHES else 1


if __name__ == "__main__":
    sys.exit(main())
