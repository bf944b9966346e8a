"""What the benchmarks share: a throwaway stack, and a median with its interval."""

import json
import math
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
BIN = Path(os.environ.get("REGATTA_TEST_BIN", BUILD / "bin"))


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ChildProcessError(f"{command} exited with {done.returncode}: {done.stderr}")
    return done.stdout


def regatta(*arguments: object, home: Path | None = None) -> Any:
    """Speaks to the stack in `home`, or else to the one that was started last."""
    prefix = ["env", f"REGATTA_HOME={home}"] if home else []
    return json.loads(output_of(*prefix, BIN / "regatta", "--json", *arguments))


def sql(url: str, statement: str) -> list[list[str]]:
    rows = output_of("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-F", "\t", url, "-c", statement)
    return [row.split("\t") for row in rows.splitlines()]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], object], seconds: float = 300, pause: float = 0.1) -> float:
    """Returns how long the condition took to come true."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > seconds:
            raise TimeoutError(f"the condition was still false after {seconds} s")
        time.sleep(pause)
    return time.monotonic() - start


@contextmanager
def stack(*options: str) -> Iterator[Path]:
    """Yields its home."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["REGATTA_HOME"] = home
        for name in ("REGATTA_SERVER", "REGATTA_TOKEN", "REGATTA_TOKEN_FILE"):
            os.environ.pop(name, None)
        try:
            regatta("up", *options)
            yield Path(home)
        finally:
            regatta("down", home=Path(home))


def median_interval(values: list[float]) -> tuple[float, float, float]:
    """The median, and the order statistics that hold it with 95% confidence whatever the distribution."""
    n = len(values)
    rank = max(k for k in range(n // 2) if sum(math.comb(n, i) for i in range(k + 1)) / 2**n <= 0.025)
    return statistics.median(values), sorted(values)[rank], sorted(values)[-1 - rank]
