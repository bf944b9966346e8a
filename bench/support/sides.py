"""Processes that stay resident and take turns at being measured, as `regatta-runner --turns` does."""

import json
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

TURN_SECONDS = 0.03  # The runner's.


class Side:
    """While it waits it is stopped, with all that it started, so that its threads do not spin."""

    def __init__(self, cleanup: ExitStack, *command: object) -> None:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(list(map(str, command)), text=True, start_new_session=True, **pipes)
        cleanup.callback(self.signal, signal.SIGKILL)
        self.metrics: dict[str, Any] = {}
        self.environment: dict[str, str] = {}
        self.candidates: list[dict[str, Any]] = []

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def await_turn(self) -> None:
        self.read("awaits_turn")
        self.signal(signal.SIGSTOP)

    def events(self) -> Iterator[dict[str, Any]]:
        """Those that are still to come. It keeps what they say of the run."""
        for line in self.process.stdout or ():
            event = json.loads(line)
            if "failure" in event:
                raise ChildProcessError(event["failure"])
            if "candidate" in event:
                self.candidates.append(event["candidate"])
            self.metrics |= event.get("metrics", {})
            self.environment |= event.get("environment", {})
            yield event

    def read(self, wanted: str) -> Any:
        for event in self.events():
            if wanted in event:
                return event[wanted]
        raise ChildProcessError(f"{self.process.args!r} ended early")

    def tell(self, letter: str) -> None:
        self.signal(signal.SIGCONT)
        print(letter, end="", file=self.process.stdin, flush=True)

    def take_turns(self, count: int) -> None:
        for _ in range(count):
            self.tell("t")
            self.read("awaits_turn")
        self.signal(signal.SIGSTOP)

    def finish(self, turns: int) -> list[float]:
        """The steps a second in each round of this many turns."""
        self.tell(".")
        steps = self.read("steps")
        list(self.events())  # A run in the Python host lists its candidates last.
        # An entry may be a window of many steps, but the first never is.
        work_a_step = steps["work"][0]
        self.gflop_a_step = work_a_step * self.metrics.get("flop_per_item", {"value": 1})["value"]
        rates, turn_seconds, turn_work = [], 0, 0
        for seconds, work in list(zip(steps["seconds"], steps["work"], strict=True))[steps["warmup"] :]:
            turn_seconds, turn_work = turn_seconds + seconds, turn_work + work
            if turn_seconds >= TURN_SECONDS:
                rates.append(turn_work / work_a_step / turn_seconds)
                turn_seconds = turn_work = 0
        return [statistics.median(rates[first : first + turns]) for first in range(0, len(rates), turns)]


def play(sides: list[Side], rounds: int, seconds: float, turns: int) -> None:
    """For at least so many rounds and seconds. The order is reversed from one round to the next."""
    start = time.monotonic()
    while rounds > 0 or time.monotonic() - start < seconds:
        for side in sides:
            side.take_turns(turns)
        sides.reverse()
        rounds -= 1
