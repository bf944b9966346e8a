"""Times the steps of a loop, from which Regatta works out the throughput and the latencies."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from contextlib import AbstractContextManager, nullcontext
from typing import SupportsFloat

from regatta.events import is_reporting, write_event

MOST_ENTRIES = 100_000  # Beyond this, neighbouring steps share an entry.
SECONDS_BETWEEN_SIGNS_OF_LIFE = 10
ONE_WORKER = {
    "name": "one-worker",
    "detail": "the steps are those of one worker process, and no other worker's are added to them",
    "remedy": "If several workers run at once, call step() in their parent as their results arrive.",
}
OVERLAP = "step() was called inside another step's `with` block; in threads, call it without `with`"


def _wait_for_device() -> None:
    """An accelerator works behind the script, so the clock must wait for it."""
    torch = sys.modules.get("torch")
    if torch is None:
        return
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif torch.backends.mps.is_available():
        torch.mps.synchronize()


class _Steps:
    """The steps of this process so far."""

    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.process = os.getpid()
        self.seconds: list[float] = []
        self.work: list[float] = []
        self.count = 0
        self.threads: set[int] = set()
        self.is_in_block = False
        self.steps_in_an_entry = 1
        self.reported = 0
        self.last_sign_of_life = -float("inf")
        self.last_end: float | None = None
        # The step that the latest call ended. It is dropped if that call turns out to open a `with` block.
        self.pending: tuple[float, float] | None = None

    def add_pending(self) -> None:
        if self.pending is None:
            return
        if self.count == MOST_ENTRIES * self.steps_in_an_entry:
            self.seconds = [sum(self.seconds[i : i + 2]) for i in range(0, MOST_ENTRIES, 2)]
            self.work = [sum(self.work[i : i + 2]) for i in range(0, MOST_ENTRIES, 2)]
            self.steps_in_an_entry *= 2
        if self.count % self.steps_in_an_entry == 0:
            self.seconds.append(0)
            self.work.append(0)
        self.seconds[-1] += self.pending[0]
        self.work[-1] += self.pending[1]
        self.count += 1
        self.pending = None

    def end_step(self, items: float, wait: bool) -> None:
        if wait:
            _wait_for_device()
        now = time.perf_counter()
        self.threads.add(threading.get_ident())
        self.add_pending()
        if self.last_end is not None:
            self.pending = (now - self.last_end, items)
        if now - self.last_sign_of_life > SECONDS_BETWEEN_SIGNS_OF_LIFE:
            self.last_sign_of_life = now
            write_event(progress={"phase": "measure", "note": f"{self.count} steps"})
        self.last_end = now

    def report(self) -> None:
        self.add_pending()
        if self.count == self.reported or self.process != os.getpid():
            return
        self.reported = self.count
        entries = len(self.seconds)
        write_event(
            steps={
                "unit": self.unit + "/s",
                "seconds": self.seconds,
                "work": self.work,
                "warmup": max(entries // 10, 1) if entries >= 3 else 0,
                # The time between two threads' calls is no step's latency.
                "pooled": self.steps_in_an_entry > 1 or len(self.threads) > 1,
            }
        )
        multiprocessing = sys.modules.get("multiprocessing")
        if multiprocessing and multiprocessing.parent_process() and "RANK" not in os.environ:
            write_event(flag=ONE_WORKER)
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            write_event(
                assumption="Only rank 0 timed its steps, and its items were taken for those of all ranks."
            )


class _Block:
    """Times a `with` block, in place of the time since the previous step."""

    def __init__(self, steps: _Steps, items: float, wait: bool) -> None:
        self.steps, self.items, self.wait = steps, items, wait

    def __enter__(self) -> None:
        self.steps.is_in_block = True
        self.steps.pending = None
        self.steps.last_end = time.perf_counter()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.steps.is_in_block = False
        if error is None:
            self.steps.end_step(self.items, self.wait)


_steps: _Steps | None = None


def step(
    items: SupportsFloat = 1, unit: str | None = None, *, wait: bool = True
) -> AbstractContextManager[None]:
    """Marks the end of a step that handled so many items, such as `step(64, "images")`.

    A step lasts from one call to the next, so the first call only starts the clock. To leave out what
    happens between steps, write `with step(64, "images"):` around each. The first tenth of the steps are
    warm-up. Each call waits for PyTorch's CUDA or Apple device, unless `wait` is false.
    """
    global _steps
    if not is_reporting():
        return nullcontext()
    unit = unit and unit.removesuffix("/s")
    if _steps is None or _steps.process != os.getpid():
        _steps = _Steps(unit or ("steps" if items == 1 else "items"))
        atexit.register(flush)
    if unit is not None and unit != _steps.unit:
        raise ValueError(f"a run has one unit of work, and this one began with {_steps.unit}, not {unit}")
    if _steps.is_in_block:
        # The exception alone would not fail the run if it only ended a thread.
        write_event(failure={"reason": "bad-result", "message": OVERLAP})
        raise RuntimeError(OVERLAP)
    _steps.end_step(float(items), wait)
    return _Block(_steps, float(items), wait)


def flush() -> None:
    """Reports the steps so far. That happens at exit anyway, except in a worker of `multiprocessing`."""
    if _steps is not None:
        _steps.report()
