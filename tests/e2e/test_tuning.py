"""How `mode=tuned` finds the way that it computes a step."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from fleet import BIN, BUILD, value

MNIST = ("mnist-train", "batch=32")
USUAL = "fused+channels-last+winograd"


def rates(run):
    return {each["name"]: each["rate"] for each in run["candidates"] if each["rate"]}


def test_the_choice_is_shown_with_each_rate_and_is_remembered_for_its_point(solo):
    job = solo.json("run", *MNIST, "--duration", "2s")
    (first,) = job["runs"]
    tried = {each["name"] for each in first["candidates"] if each["rate"] or "ran out" in each["note"]}
    assert tried == {"eager", USUAL, "fused+channels-last", "fused"}
    choice = first["environment"]["tuned_as"]
    assert rates(first)[choice] > 0.97 * max(rates(first).values())
    assert "--duration of 60s" in first["candidates"][-1]["note"]
    assert value(first, "tuning_time") > 0
    details = solo.cli("show", job["job"], "--details").stdout
    assert [line.split()[0] for line in details.splitlines() if " chosen" in line] == [choice]

    again = solo.run(*MNIST, "seed=7", "--duration", "100ms")
    assert (again["environment"]["tuned_as"], rates(again)) == (choice, rates(first))
    assert "tuning_time" not in again["metrics"]
    assert ["an earlier run" in each["note"] for each in again["candidates"] if each["chosen"]] == [True]


@pytest.mark.parametrize("options", [("--duration", "1s"), ("--duration", "2s", "--timeout", "30s")])
def test_a_run_with_little_time_takes_the_usual_way_without_trials(solo, options):
    run = solo.run("mnist-train", "batch=33", *options)
    assert (run["environment"]["tuned_as"], rates(run)) == (USUAL, {})


@pytest.fixture
def runner_with_host(tmp_path):
    """Copies the runner beside a host that is this script. Returns a function that makes a run."""
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    shutil.copy(BIN / "regatta-runner", tmp_path / "bin")
    shutil.copy(next((BUILD / "lib").glob("libregatta_runner.*")), tmp_path / "lib")
    libraries = f"{tmp_path}/lib:{os.environ['CONDA_PREFIX']}/lib"
    subprocess.run(["patchelf", "--set-rpath", libraries, tmp_path / "bin/regatta-runner"], check=True)

    def run(script):
        (tmp_path / "bin/regatta-host").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin/regatta-host").chmod(0o755)
        # That budget has time for compiling, and the one turn ends the run at once.
        command = [tmp_path / "bin/regatta-runner", "run", "transformer-infer", "model=bert-small", "batch=1"]
        command += ["window=8", "stride=8", "--seconds=60", "--turns=/dev/stdin"]
        lines = subprocess.run(command, input=b"t.", cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout
        events = [json.loads(line) for line in lines.splitlines()]
        (note,) = [
            each["candidate"]["note"]
            for each in events
            if "compiled" in each.get("candidate", {}).get("name", "")
        ]
        (choice,) = [
            each["environment"]["tuned_as"] for each in events if "tuned_as" in each.get("environment", {})
        ]
        return choice, note

    return run


@pytest.mark.skipif(sys.platform != "linux", reason="patchelf is for Linux")
def test_a_candidate_that_crashes_in_its_trial_or_later_drops_out_and_the_run_succeeds(
    runner_with_host, tmp_path
):
    choice, note = runner_with_host("kill -SEGV $$")
    assert "compiled" not in choice
    assert "died of signal 11" in note

    (file,) = tmp_path.glob("regatta-cache/tuning/*.json")
    trials = json.loads(file.read_text())
    trials["candidates"][-1] |= {"rate": 1e9, "failed": False, "note": ""}
    file.write_text(json.dumps(trials))
    failure = '{"failure": {"reason": "out-of-memory", "message": "it is full"}}'
    assert runner_with_host(f"echo '{failure}' >$REGATTA_EVENTS; exit 1") == (
        choice,
        "it does not fit: it is full",
    )
