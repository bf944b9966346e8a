"""Writes events to the agent that runs this script."""

from __future__ import annotations

import json
import math
import os
from typing import Literal, SupportsFloat


def is_reporting() -> bool:
    """Whether Regatta runs this process. Of the ranks of a distributed script, only the first reports."""
    return bool(os.environ.get("REGATTA_EVENTS")) and os.environ.get("RANK", "0") == "0"


def write_event(**event: object) -> None:
    import fcntl  # Windows lacks it, and a script must still run there without Regatta.

    with open(os.environ["REGATTA_EVENTS"], "a") as events:  # noqa: PTH123
        fcntl.flock(events, fcntl.LOCK_EX)  # Keeps long lines of several processes apart.
        events.write(json.dumps(event) + "\n")


def metric(
    name: str,
    value: SupportsFloat,
    unit: str = "",
    *,
    better: Literal["higher", "lower", "neither"] | None = None,
) -> None:
    """Reports a metric. A later value replaces an earlier one of the same name.

    `value` may be a NumPy number or a tensor with one element. `better` has schedules and gates watch it.
    A value that is not finite fails the run, so that an earlier value is not taken for the result.
    """
    if not is_reporting():
        return
    number = float(value)
    if math.isfinite(number):
        write_event(metrics={name: {"value": number, "unit": unit, "better": better or ""}})
    else:
        write_event(failure={"reason": "bad-result", "message": f"the metric {name} is {number}"})
