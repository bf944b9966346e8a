"""Schedules, drains and outliers as users meet them."""

import json

import pytest
from fleet import QUICK, wait_for
from mimics import Mimic

FILE = """schedules:
  - name: nightly
    cron: 0 2 * * mon-fri
    tz: Europe/Berlin
    suite: quick
    on: os=linux
  - name: sizes
    cron: "@weekly"
    min-change: 5%
    benchmarks:
      - workload: gemm
        params: {n: 64..128:x2}
"""


def schedules(fleet):
    return {each["name"]: each for each in fleet.json("schedule", "list")["schedules"]}


def test_next_needs_no_server(solo):
    words = ("30 2 * * *", "--tz", "America/New_York", "--after", "2019-03-09T00:00:00Z", "--count", 2)
    assert solo.cli("--server", "127.0.0.1:1", "schedule", "next", *words).stdout.split() == [
        "2019-03-09T07:30:00Z",
        "2019-03-10T07:00:00Z",
    ]


def test_a_file_is_applied_whole_or_not_at_all(solo, tmp_path):
    file = tmp_path / "schedules.yaml"
    file.write_text(FILE.replace("workload: gemm", "workload: gem"))
    assert "gemm" in solo.cli("schedule", "apply", file, status=2).stderr
    assert schedules(solo) == {}

    solo.cli("schedule", "add", "old", *QUICK, "--cron", "@yearly")
    file.write_text(FILE)
    solo.cli("schedule", "apply", file, "--prune")
    found = schedules(solo)
    assert list(found) == ["nightly", "sizes"]
    assert (found["nightly"]["tz"], found["sizes"]["min_change"]) == ("Europe/Berlin", 0.05)
    assert "admin" in solo.cli("schedule", "remove", "sizes", token=solo.token("submitter"), status=3).stderr
    for name in found:
        solo.cli("schedule", "remove", name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cron", "0 0 31 apr *"], "never comes"),
        (["--cron", "@daily", "--tz", "Berlin"], "unknown time zone"),
        (["--cron", "@daily", "n=x"], "n"),
    ],
)
def test_a_schedule_that_could_not_fire_is_refused(solo, options, cause):
    assert cause in solo.cli("schedule", "add", "bad", "gemm", *options, status=2).stderr


def test_a_tick_that_fell_in_an_outage_fires_once_after_it(solo):
    solo.cli("schedule", "add", "yearly", *QUICK, "--cron", "@yearly")
    solo.sql("UPDATE schedules SET next_at = next_at - interval '2 years'")
    for _ in range(2):
        solo.cli("down")
        solo.cli("up")
        (tick,) = wait_for(lambda: schedules(solo)["yearly"]["ticks"])
    assert tick["missed"] == 1
    assert solo.json("wait", tick["job"])["submitted_by"] == "schedule yearly"


def test_a_slow_card_is_named_and_drained(solo):
    cards = [f"A100, GPU-{i}, {1100 if i == 2 else 1410}" for i in range(4)]
    Mimic(solo, "box").gpus("name, uuid, clocks.sm", *cards).start()
    script = "sleep 0.4; case $CUDA_VISIBLE_DEVICES in GPU-2) echo rate 70;; *) echo rate 100;; esac"
    command = ("run", "command", "--on", "name=box", "--metric", r"throughput=rate (\d+)")
    job = solo.json(*command, "--per-device", "--", "sh", "-c", script)["job"]
    (outlier,) = solo.json("outliers", job)["outliers"]
    assert (outlier["device"], outlier["value"], outlier["usual"]) == (
        "cuda:2",
        pytest.approx(70),
        pytest.approx(100),
    )
    assert "clock" in [each["name"] for each in outlier["evidence"]]
    assert "GPU-2" in solo.cli("outliers", job).stdout

    assert "cuda:2 (fan)" in solo.cli("drain", "box", "cuda:2", "--reason", "fan").stdout
    again = solo.json(*command, "--per-device", "--", "sh", "-c", script)
    assert [run["device"] for run in again["runs"]] == ["cuda:0", "cuda:1", "cuda:3"]
    three = solo.json(
        "run", "command", "devices=3", "--on", "name=box", "--", "printenv", "CUDA_VISIBLE_DEVICES"
    )
    assert "GPU-0,GPU-1,GPU-3" in solo.cli("logs", three["job"]).stdout
    assert solo.run("command", "device=cuda:2", "--on", "name=box", "--", "true")["reason"] == "drained"
    solo.cli("undrain", "box")
    assert solo.run("command", "device=cuda:2", "--on", "name=box", "--", "true")["state"] == "succeeded"


def test_a_change_of_timing_neither_opens_a_finding_nor_closes_one(trusting, tmp_path):
    events = tmp_path / "events"
    work = ("command", "--cron", "@yearly", "--", "sh", "-c", f"cat {events} >$REGATTA_EVENTS")
    trusting.cli("schedule", "add", "timed", *work)
    pending = "SELECT (SELECT count(*) FROM unjudged) + count(*) FROM runs WHERE finished_at IS NULL"

    def ticks(count, rate, **environment):
        """Returns the states of the findings, the oldest first."""
        steps = {"unit": "images/s", "seconds": [1] * 10, "work": [rate] * 10}
        events.write_text(json.dumps({"steps": steps, "environment": environment}))
        for _ in range(count):
            trusting.cli("schedule", "trigger", "timed")
            wait_for(lambda: trusting.sql(pending) == "0")
        return [each["state"] for each in reversed(trusting.json("regressions", "--all")["findings"])]

    ticks(5, 100)
    assert ticks(1, 50) == ["open"]
    assert ticks(5, 200, timing="windows") == ["open"]
    assert "timing of later runs" in trusting.cli("explain", 1).stdout
    # The new baseline has findings of its own, which leave the old one alone.
    assert ticks(1, 120, timing="windows") == ["open", "open"]
    assert ticks(2, 200, timing="windows") == ["open", "recovered"]
    assert ticks(1, 120, timing="windows") == ["open", "recovered", "open"]
    trusting.cli("accept", 1)
    assert ticks(2, 200, timing="windows") == ["accepted", "recovered", "recovered"]
    assert ticks(1, 20) == ["accepted", "recovered", "recovered"]
