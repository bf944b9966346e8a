"""What the benchmarks share: a throwaway stack, and a median with its interval."""

import json
import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def regatta(*arguments: object) -> Any:
    return json.loads(output_of("regatta", "--json", *arguments))


@contextmanager
def stack() -> Iterator[Path]:
    """Yields its home."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["REGATTA_HOME"] = home
        os.environ.pop("REGATTA_SERVER", None)
        try:
            regatta("up")
            yield Path(home)
        finally:
            regatta("down")


def median_interval(values: list[float]) -> tuple[float, float, float]:
    """The median, and the order statistics that hold it with 95% confidence whatever the distribution."""
    n = len(values)
    rank = max(k for k in range(n // 2) if sum(math.comb(n, i) for i in range(k + 1)) / 2**n <= 0.025)
    return statistics.median(values), sorted(values)[rank], sorted(values)[-1 - rank]
