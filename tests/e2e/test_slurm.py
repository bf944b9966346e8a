"""Renting on a real Slurm, with the agent's real archive."""

import os
import re
import signal
import subprocess
import sys
import textwrap

import pytest
from fleet import BIN, ROOT, Fleet, free_address, value, wait_for
from receiver import shell_of
from renting import await_rental, reasons, rent, start_renting
from slurm import needs_slurm, running_slurm

pytestmark = needs_slurm


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def fleet(slurm, tmp_path_factory):
    home = tmp_path_factory.mktemp("slurm")
    subprocess.run([sys.executable, ROOT / "tools" / "archive.py", "agent", home / "archives"], check=True)
    fleet = Fleet(home, lease="6s")
    fleet.env |= slurm.env | {"REGATTA_AGENT_ARCHIVES": str(home / "archives"), "SERVER_SECRET": "kept"}
    with fleet:
        fleet.cli(
            *(
                "provider",
                "add",
                "plain",
                "--kind=slurm",
                "--types=cpu,short,closed,absent",
                "--monthly-cap=100",
            ),
            *("--allow=commands", "network=loopback", "health=no"),
        )
        for partition in ("cpu", "short", "closed", "absent"):
            fleet.cli("price", "set", f"plain:{partition}", 36)
        yield fleet


def test_the_how_to_page_redoes_a_study_on_a_rented_node(fleet, slurm, tmp_path):
    page = (ROOT / "docs" / "how-to" / "rent-machines-for-a-study.md").read_text()
    script = textwrap.dedent("".join(re.findall(r"```sh\n(.*?) *```", page, re.S)))
    # The cluster is this machine, and nobody is there to ask. Building a runner is left to test_runtimes.py.
    for written, tested in [
        ("0.0.0.0", free_address()),
        ("--monthly-cap 50", f"--monthly-cap 50 network=loopback runner={BIN / 'regatta-runner'}"),
        ("--max-cost 2", "--max-cost 2 --yes"),
    ]:
        assert written in script
        script = script.replace(written, tested)
    printed = shell_of(fleet, script, tmp_path)
    assert re.search(r"lab-cpu +ended +\$1\.2\d*/h", printed)

    job = fleet.json("show", "last")
    runs = {run["machine"]: run for run in job["runs"]}
    (rental,) = job["rentals"]
    assert {machine: run["price"]["usd_per_hour"] for machine, run in runs.items()} == {
        "desk": 0.4,
        "lab-cpu": 1.2,
    }
    assert value(runs["lab-cpu"], "cost_per_epoch") > 0
    assert rental["health"] in ("pass", "warn", "unknown")
    assert slurm.jobs()[rental["launch_name"]] in ("CANCELLED", "FAILED")
    minutes, seconds = slurm("squeue", "-h", "--states=all", "--format=%M", "-j", rental["machine_id"]).split(
        ":"
    )
    assert rental["spend"] == pytest.approx((60 * int(minutes) + int(seconds)) * 1.2 / 3600)
    assert job["spend"] > rental["spend"]


def test_a_job_gets_none_of_the_servers_variables_and_other_jobs_are_left_alone(fleet, slurm):
    name = "regatta-0123456789abcdef-0123456789ab"  # As another installation would call it.
    other = slurm("sbatch", "--parsable", "--hold", f"--job-name={name}", "--wrap=true")
    job = rent(fleet, "command", "--", "sh", "-c", 'test -z "$SERVER_SECRET"', machines="plain:cpu")
    assert reasons(job) == ["finished"]
    assert slurm.jobs()[name] == "PENDING"
    slurm("scancel", other)


def test_a_node_is_left_without_the_rentals_files_though_scancel_comes_while_they_are_deleted(
    fleet, slurm, tmp_path
):
    script = f"cd ${{PWD%%/state/*}}/regatta-agent && seq 50000 | xargs mkdir && ln -s $PWD {tmp_path}/in"
    job = start_renting(fleet, "command", "--", "sh", "-c", script, machines="plain:cpu")
    name = await_rental(fleet, job, "running")["launch_name"]
    fleet.cli("provider", "pause", "plain")  # So that the server's own scancel does not come first.
    wait_for((tmp_path / "in").is_symlink)
    folder = (tmp_path / "in").readlink()
    wait_for(lambda: not all((folder / str(number)).exists() for number in range(1, 50000, 100)))
    slurm("scancel", f"--name={name}")
    fleet.cli("provider", "resume", "plain")
    await_rental(fleet, job, "ended")
    assert not folder.parent.exists()


def test_what_slurm_refuses_or_would_never_start_fails_with_its_words(fleet):
    job = rent(fleet, "command", "--", "true", machines="plain:absent,plain:short", cost=20, status=1)
    absent, short = (run["message"] for run in job["runs"])
    assert "Invalid partition name" in absent
    assert "PartitionTimeLimit. Give the provider a max_time" in short
    assert job["spend"] == 0


def test_waiting_in_the_queue_costs_nothing_and_cancelling_ends_it(fleet, slurm):
    job = start_renting(fleet, "command", "--", "true", machines="plain:closed")
    rental = await_rental(fleet, job, "queued")
    assert rental["deadline"] is None
    fleet.cli("cancel", job)
    assert await_rental(fleet, job, "ended")["spend"] == 0
    assert slurm.jobs()[rental["launch_name"]] == "CANCELLED"


def test_slurm_ends_the_job_at_its_deadline_while_the_server_is_gone(fleet, slurm):
    job = start_renting(fleet, "command", "--", "sleep", "600", machines="plain:cpu", cost=1.8)
    rental = await_rental(fleet, job, "running")
    os.kill(fleet.pid("server"), signal.SIGKILL)
    wait_for(lambda: slurm.jobs()[rental["launch_name"]] == "TIMEOUT", seconds=180)
    fleet.cli("up")
    ended = fleet.json("wait", job, status=1)
    assert reasons(ended) == [ended["runs"][0]["reason"]] == ["out-of-time"]
    assert 0.6 <= ended["spend"] <= 1.8
