"""False findings and found steps on seeded histories: Regatta, Apache Otava and a fixed threshold.

A history is of the logarithm of a time. Half of its variance belongs to the night, so that reruns share it,
and half to the run. It is stable but for noise and drift until its last two nights, which are 5% slower.
The optional argument is the seed.
"""

import math
import random
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

from otava.series import Metric, Series
from support.stack import BUILD

KINDS = ("normal", "heavy tails", "drift")
SERIES_OF_A_KIND = 200
UNJUDGED = 10
STEP_AT = 60
STEP = math.log(1.05)
MOST_FALSE = 1
LEAST_FOUND = 0.95


@dataclass
class History:
    ticks: list[float]
    reruns: list[float]


def make_history(generator: random.Random, kind: str, noise: float) -> History:
    def draw() -> float:
        value = generator.gauss(0, noise / math.sqrt(2))
        # Student's t with three degrees of freedom, and the same variance.
        return value / math.sqrt(generator.gammavariate(1.5, 2)) if kind == "heavy tails" else value

    slope = generator.uniform(-0.0005, 0.0005) if kind == "drift" else 0
    nights = [draw() + slope * night + STEP * (night >= STEP_AT) for night in range(STEP_AT + 2)]
    return History(
        [night + draw() for night in nights],
        [night + statistics.median(draw() for _ in range(3)) for night in nights],
    )


def regatta(history: History) -> list[int]:
    line = " ".join(f"{tick} {rerun}" for tick, rerun in zip(history.ticks, history.reruns, strict=True))
    done = subprocess.run(
        BUILD / "bench" / "watch_series", input=line, capture_output=True, text=True, check=True
    )
    return [int(word) for word in done.stdout.split()]


def otava(history: History) -> list[int]:
    """With its defaults, each night. A worsening is news unless one within three nights was reported."""
    reported: list[int] = []
    nights = []
    for night in range(UNJUDGED, len(history.ticks)):
        times = [math.exp(level) for level in history.ticks[: night + 1]]
        series = Series("bench", None, list(range(len(times))), {"time": Metric(-1)}, {"time": times}, {})
        for point in series.analyze().change_points["time"]:
            if point.forward_change_percent() > 0 and all(abs(point.index - old) > 3 for old in reported):
                reported.append(point.index)
                nights.append(night)
    return nights


def threshold(history: History) -> list[int]:
    """A night that is 7% slower than the median of the 15 before it, when the last was not."""
    levels = history.ticks
    over = {
        night
        for night in range(1, len(levels))
        if levels[night] - statistics.median(levels[max(night - 15, 0) : night]) > math.log(1.07)
    }
    return sorted(night for night in over if night - 1 not in over)


def score(method: Callable[[History], list[int]], histories: list[History]) -> tuple[float, float]:
    """False findings in 1,000 series-nights, and the share of steps found within two nights."""
    found = [method(history) for history in histories]
    false = sum(UNJUDGED <= night < STEP_AT for nights in found for night in nights)
    return 1000 * false / len(found) / (STEP_AT - UNJUDGED), statistics.fmean(
        max(nights, default=0) >= STEP_AT for nights in found
    )


def main() -> int:
    generator = random.Random(int(sys.argv[1]) if len(sys.argv) > 1 else 2026)
    met = True
    for noise in (0.01, 0.05):
        histories = [
            [make_history(generator, kind, noise) for _ in range(SERIES_OF_A_KIND)] for kind in KINDS
        ]
        for method in (regatta, otava, threshold):
            scores = [score(method, some) for some in histories]
            false, found = map(statistics.fmean, zip(*scores, strict=True))
            kinds = "; ".join(
                f"{kind} {each[0]:.1f}, {each[1]:.0%}" for kind, each in zip(KINDS, scores, strict=True)
            )
            print(
                f"{noise:.0%} noise, {method.__name__}:",
                f"{false:.2f} false in 1,000, {found:.1%} found ({kinds})",
                flush=True,
            )
            if method is regatta and noise == 0.01:
                met = false <= MOST_FALSE and found >= LEAST_FOUND
    print(f"target of {MOST_FALSE} and {LEAST_FOUND:.0%} at 1% noise: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
