"""Finished work is kept, and one bad run, folder or copy of an agent hurts only itself."""

import json
import os
import shutil
import subprocess

import pytest
from fleet import BIN, QUICK, Fleet, value, wait_for

# Without these capabilities, root obeys the permissions of its own files.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override,-fowner"] if os.geteuid() == 0 else []


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path, lease="6s", allow="commands") as fleet:
        yield fleet


@pytest.fixture
def ordinary(fleet):
    """The state folder of the agent `plain`, which has no more rights than an ordinary user."""
    options = ("--name=plain", "--allow=commands", f"--state={fleet.home / 'plain'}")
    fleet.children.append(
        subprocess.Popen([*OBEYING_PERMISSIONS, BIN / "regatta-agent", *options], env=fleet.env)
    )
    wait_for(lambda: "plain" in fleet.online())
    return fleet.home / "plain"


def script(text, *options):
    return ("command", *options, "--", "sh", "-c", text)


def test_queued_commands_wait_for_allow_and_say_so(fleet):
    job = fleet.submit(*script(f"until test -e {fleet.home}/go; do sleep 0.1; done", "--repeat=2"))
    wait_for(lambda: fleet.runs(job)[0]["state"] == "running")
    fleet.cli("down")
    (fleet.home / "go").touch()
    fleet.cli("up")
    fleet.run(*QUICK)
    assert [run["state"] for run in fleet.runs(job)] == ["queued", "queued"]
    assert "one (it must be started with --allow commands)" in fleet.cli("show", job).stdout
    fleet.cli("down")
    fleet.cli("up", "--allow=commands")
    assert fleet.json("wait", job)["state"] == "succeeded"


def test_a_job_of_which_nothing_ran_says_so_and_can_fail(trusting):
    assert "NOTHING RAN" in trusting.cli("run", "gemm", "device=mps").stderr
    trusting.cli("run", *QUICK, "device=cpu,mps", "--fail-if-skipped", status=1)
    trusting.cli("run", *QUICK, "--fail-if-skipped")


def test_a_job_for_any_agent_goes_only_to_those_that_it_was_planned_for(fleet, tmp_path):
    bare = tmp_path / "bin"
    bare.mkdir()
    for program in ("regatta-agent", "regatta-keeper"):
        shutil.copy(BIN / program, bare)
    fleet.start_agent("builtin", "--label=half=yes")
    fleet.spawn(
        bare / "regatta-agent",
        "--name=own",
        "--label=half=yes",
        "--allow=commands",
        f"--state={tmp_path / 'own'}",
    )
    wait_for(lambda: "own" in fleet.online())
    (tmp_path / "s.yaml").write_text("benchmarks: [{workload: gemm, duration: 100ms}, {command: 'true'}]")
    job = fleet.json("run", "--suite", tmp_path / "s.yaml", "--any", "--on=half", "--detach")["job"]
    assert fleet.sql(f"SELECT count(*) FROM job_candidates WHERE job_id = {job}") in ("0", "1")
    assert sorted(run["state"] for run in fleet.json("wait", job)["runs"]) == ["skipped", "succeeded"]


def test_a_joined_agent_keeps_its_name_labels_and_price_but_not_allow(fleet):
    state = f"--state={fleet.home / 'joined'}"
    options = ("--name=gpu1", "--label=instance=p3.2xlarge", "--allow=commands", "--no-start")
    assert fleet.spawn("regatta-agent", "join", fleet.token("agent"), state, *options).wait() == 0
    fleet.spawn("regatta-agent", state)
    wait_for(lambda: "gpu1" in fleet.online())
    assert fleet.run(*QUICK, "--on=name=gpu1")["price"]["usd_per_hour"] == 3.06
    fleet.cli("run", *script("true", "--on=name=gpu1"), status=2)


def test_a_copy_of_an_agent_is_refused_and_leaves_its_run_alone(tmp_path):
    with Fleet(tmp_path, lease="4s") as fleet:
        fleet.start_agent("first", "--allow=commands", token=fleet.token("agent"))
        job = fleet.submit(*script(f"until test -e {tmp_path}/go; do sleep 0.1; done", "--on=name=first"))
        shutil.copytree(tmp_path / "first", tmp_path / "copy", ignore=shutil.ignore_patterns("scratch"))
        copy = fleet.spawn(
            "regatta-agent", "--name=first", f"--state={tmp_path / 'copy'}", stderr=subprocess.PIPE, text=True
        )
        assert "state folder was copied" in copy.communicate(timeout=120)[1]
        (tmp_path / "go").touch()
        assert fleet.json("wait", job)["runs"][0]["attempts"] == 1


@pytest.mark.parametrize("ending", ["sleep 600", "exit 1"])
def test_a_run_that_times_out_or_fails_keeps_its_epochs(trusting, solo, tmp_path, ending):
    epoch = json.dumps({"epoch": {"number": 1, "seconds": 7, "scores": {"loss": 0.5}}})
    job = trusting.json(
        "run", *script(f"echo '{epoch}' >$REGATTA_EVENTS; {ending}", "--timeout=3s"), status=1
    )
    (run,) = job["runs"]
    assert run["epochs"] == [{"epoch": 1, "seconds": 7, "loss": 0.5}]
    assert trusting.sql(f"SELECT value FROM learning_curve WHERE run_id = {run['id']}") == "0.5"
    trusting.cli("export", job["job"], "-o", tmp_path / "job.json")
    assert solo.json("import", tmp_path / "job.json")["runs"][0]["epochs"] == run["epochs"]


def test_a_burst_of_output_is_read_to_its_end(trusting):
    run = trusting.run("command", "--metric", r"last=^(\d+)$", "--", "seq", "300000")
    assert value(run, "last") == 300000


def test_folders_that_a_run_locks_or_fills_are_removed(fleet, ordinary):
    messy = "mkdir -p a/b; touch a/b/f; chmod 0 a/b a; seq 5000 | xargs mkdir"
    assert fleet.json("run", *script(messy, "--on=name=plain", "--repeat=2"))["state"] == "succeeded"
    wait_for(lambda: not list((ordinary / "scratch").iterdir()))


def test_a_log_that_cannot_be_spooled_is_sent_from_memory(fleet, ordinary):
    (ordinary / "spool").chmod(0o555)
    job = fleet.json("run", *script("echo from memory", "--on=name=plain"))["job"]
    assert "from memory" in fleet.cli("logs", job).stdout


def test_runs_wait_while_an_agents_disk_is_read_only(fleet, ordinary):
    subprocess.run(["chmod", "-R", "a-w", ordinary], check=True)
    job = fleet.submit(*script("true", "--on=name=plain", "--repeat=2"))
    wait_for(lambda: "takes no writes" in fleet.cli("show", job).stdout)
    subprocess.run(["chmod", "-R", "u+w", ordinary], check=True)
    assert fleet.json("wait", job)["state"] == "succeeded"


@pytest.mark.parametrize("name", ["job.csv", "job.md"])
def test_an_exported_table_is_known_at_home_and_imported_elsewhere(trusting, solo, tmp_path, name):
    job = trusting.json("run", *script(f"true | true # {name} a_b *c* " + "x" * 2000, "--repeat=2"))
    trusting.cli("export", job["job"], "-o", tmp_path / name)
    assert f"here already, as job {job['job']}" in trusting.cli("import", tmp_path / name).stderr
    copy = solo.json("import", tmp_path / name)["runs"][0]
    assert copy["params"] == job["runs"][0]["params"]
    # Markdown has six digits.
    assert value(copy, "total_time") == pytest.approx(value(job["runs"][0], "total_time"), rel=1e-5)


def test_an_export_that_is_larger_than_one_request_is_imported_whole(trusting, solo, tmp_path):
    export = trusting.json("export", trusting.json("run", *script("true"))["job"])
    steps = {"unit": "x/s", "seconds": [1] * 131072, "work": [2] * 131072}
    export["runs"] = [export["runs"][0] | {"steps": steps}] * 34
    (tmp_path / "large.json").write_text(json.dumps(export, indent=2))
    assert (tmp_path / "large.json").stat().st_size > 64 << 20
    job = solo.json("import", tmp_path / "large.json")["job"]
    assert solo.sql(f"SELECT count(*) FROM run_steps JOIN runs ON id = run_id WHERE job_id = {job}") == "34"
    assert solo.sql("SELECT count(*) FROM import_parts") == "0"
