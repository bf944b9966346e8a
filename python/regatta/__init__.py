"""Regatta from Python.

In a script that Regatta runs, `step` and `metric` report measurements. They need no other package, and do
nothing when the script runs on its own. In a notebook, `Client` submits jobs and returns their results.
"""

from regatta.client import Client, RegattaError
from regatta.events import metric
from regatta.steps import flush, step

__all__ = ["Client", "RegattaError", "flush", "metric", "step"]
