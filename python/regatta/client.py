"""Submits jobs and reads results through the `regatta` program, and so with its login and its checks."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

# Options whose name in the CLI is a Python keyword, or is clearer here under another name.
FLAGS = {"name": "job-name", "tags": "tag", "as_": "as", "secrets": "secret", "metrics": "metric"}


class RegattaError(Exception):
    """Regatta refused a request, or could not be reached. `status` is the exit status of `regatta`."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, os.PathLike))


def _parameter_words(params: Mapping[str, Any]) -> list[str]:
    """A list sweeps. A comma in a value stays a comma."""
    words = []
    for name, given in params.items():
        values = given if _is_list(given) else [given]
        words.append(f"{name}=" + ",".join(str(value).replace(",", "\\,") for value in values))
    return words


def _option_words(options: Mapping[str, Any]) -> list[str]:
    words = []
    for name, given in options.items():
        flag = "--" + FLAGS.get(name, name).replace("_", "-")
        if given is True:
            words.append(flag)
        elif isinstance(given, Mapping):
            words += [f"{flag}={key}={value}" for key, value in given.items()]
        elif given is not None and given is not False:
            words += [f"{flag}={value}" for value in (given if _is_list(given) else [given])]
    return words


def _frame(rows: list[dict[str, Any]], params: Iterable[str] = ()) -> DataFrame:
    """The columns of the parameters become numbers, where all are numbers and none would be lost."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("data frames need pandas; install it with `pip install pandas`") from error
    frame = pandas.DataFrame(rows)
    for name in params:
        numbers = pandas.to_numeric(frame[name], errors="coerce")
        is_padded = frame[name].str.match(r"0\d", na=False).any()
        if (
            numbers.count() == frame[name].count()
            and numbers.nunique() == frame[name].nunique()
            and not is_padded
        ):
            frame[name] = numbers
    for name in {"time", "submitted_at"} & set(frame.columns) - set(params):
        if frame[name].dtype.kind != "f":  # A user's metric may be named `time`.
            frame[name] = frame[name].map(pandas.Timestamp)
    return frame


def _add_columns(
    row: dict[str, Any], columns: Mapping[str, Any], prefix: str, taken: Iterable[str]
) -> set[str]:
    """A name that is taken gets the prefix. Returns the names that were used."""
    taken = set(taken)
    named = {(prefix + name if name in taken else name): value for name, value in columns.items()}
    row.update(named)
    return set(named)


def _points_of(run: dict[str, Any]) -> list[dict[str, Any]]:
    """A run that was asked for several loads gives one point for each."""
    if len(run.get("loads", [])) < 2 or run["params"].get("rate") == "max":
        return [run]
    return [{**run, **load, "params": run["params"] | load["params"]} for load in run["loads"]]


class Client:
    """A Regatta server: the one that you are logged in to, or else the local stack's.

    A job is given by its number, its name or "last". Options are those of the CLI, such as `repeat=3`,
    `on="os=linux"` and `tags={"branch": "main"}`.
    """

    def __init__(
        self, *, token: str | None = None, server: str | None = None, program: str = "regatta"
    ) -> None:
        self._program = program
        given = {"REGATTA_TOKEN": token, "REGATTA_SERVER": server}
        self._variables = {name: value for name, value in given.items() if value}

    def call(self, *arguments: object) -> Any:
        """Runs any command of the CLI, and returns its JSON. A failed run or gate raises nothing."""
        try:
            done = subprocess.run(
                [self._program, "--json", *map(str, arguments)],
                env=os.environ | self._variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
        except FileNotFoundError as error:
            raise RegattaError(
                f"there is no program '{self._program}'; put Regatta's CLI on PATH", 127
            ) from error
        answer = json.loads(done.stdout) if done.stdout else {"error": done.stderr.strip()}
        if "error" in answer:
            raise RegattaError(answer["error"], done.returncode)
        return answer

    def submit(
        self,
        workload: str | None = None,
        params: Mapping[str, Any] | None = None,
        *,
        command: str | Sequence[str] = (),
        **options: Any,
    ) -> int:
        """Submits a workload, a `command` or a `suite`, and returns the job's number at once."""
        if options.get("dry_run"):
            raise ValueError('a dry run makes no job; use call("run", "--dry-run", …)')
        argv = shlex.split(command) if isinstance(command, str) else list(command)
        workload = workload or ("command" if argv else None)
        words = [*([workload] if workload else []), *_parameter_words(params or {}), *_option_words(options)]
        return int(self.call("run", "--detach", *words, *(["--", *argv] if argv else []))["job"])

    def wait(self, job: int | str) -> DataFrame:
        """Waits until the job is over, and returns its results. Interrupting it leaves the job running."""
        return self._results(self.call("wait", job))

    def run(
        self, workload: str | None = None, params: Mapping[str, Any] | None = None, **options: Any
    ) -> DataFrame:
        """`submit`, and then `wait`."""
        return self.wait(self.submit(workload, params, **options))

    def results(self, job: int | str) -> DataFrame:
        """A row for each run, with a column for each parameter and metric. A run without a result has its
        `state` and `message`, and no metrics. Each metric's unit is in the column `NAME_unit`.
        """
        return self._results(self.call("show", job))

    def jobs(self, **filters: Any) -> DataFrame:
        """A row for each job that passes the filters of `regatta jobs`."""
        return _frame(self.call("jobs", *_option_words(filters))["jobs"])

    def history(self, workload: str, params: Mapping[str, Any] | None = None, **options: Any) -> DataFrame:
        """A row for each value that `regatta history` would draw."""
        answer = self.call("history", workload, *_parameter_words(params or {}), *_option_words(options))
        rows, names = [], set()
        for series in answer["series"]:
            for point in series["points"]:
                row = {key: series[key] for key in ("machine", "device", "metric", "unit")} | point
                names |= _add_columns(row, series["params"], "param_", row)
                rows.append(row)
        if answer["more"]:
            warnings.warn("there are more series; narrow them, or raise max_series", stacklevel=2)
        return _frame(rows, names)

    def _results(self, job: dict[str, Any]) -> DataFrame:
        points = [point for run in job["runs"] for point in _points_of(run)]
        rows, names = [], set()
        fields = ("workload", "machine", "device", "repeat", "state", "message", "flags")
        for point in points:
            rows.append(
                {"job": int(job["job"]), "run": int(point["id"])} | {key: point.get(key) for key in fields}
            )
            names |= _add_columns(rows[-1], point["params"], "param_", rows[-1])
        taken = {"job", "run", *fields, *names}
        for row, point in zip(rows, points):
            for name, metric in point["metrics"].items():
                _add_columns(row, {name: metric["value"], f"{name}_unit": metric["unit"]}, "metric_", taken)
        return _frame(rows, names)
