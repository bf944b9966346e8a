"""The ways in which rented machines leak, one at a time. bench/rentals.py mixes them."""

import os
import re
import signal
import threading
import urllib.request

import pytest
from fleet import wait_for
from receiver import Receiver
from renting import WORK, await_rental, reasons, rent, renting_fleet, start_renting

from tests.stand_ins.cloud.machine import Machine


@pytest.fixture
def fleet(tmp_path):
    with renting_fleet(tmp_path, lease="1s") as fleet:
        yield fleet


def kill_server_at(fleet, step, fault="kill", **other_faults):
    """Returns an event that is set once that has happened."""
    killed, server = threading.Event(), fleet.pid("server")
    fleet.cloud.actions[fault] = lambda _: (os.kill(server, signal.SIGKILL), killed.set())
    fleet.cloud.upcoming.append({step: fault} | other_faults)
    return killed


def metrics(fleet):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(fleet.json("status")["metrics_url"]).read().decode()


def test_a_launch_is_never_repeated_after_a_crash_a_lost_reply_or_a_late_listing(fleet):
    killed = kill_server_at(fleet, "created", boot="late listing")
    job = start_renting(fleet)
    assert killed.wait(60)
    fleet.cli("up")
    assert reasons(fleet.json("wait", job)) == ["finished"]
    fleet.cloud.upcoming.append({"created": "lost reply", "boot": "late listing"})
    assert reasons(rent(fleet)) == ["finished"]
    assert (len(fleet.cloud.machines), fleet.cloud.running()) == (2, [])


def test_stopping_the_stack_warns_of_machines_that_are_still_rented(fleet):
    await_rental(fleet, start_renting(fleet, "command", "--", "sleep", "600"), "running")
    assert re.search(r"still rented.*aws-small +running", fleet.cli("down").stderr, re.S)
    fleet.cli("up")
    fleet.cli("rentals", "end", 1)
    assert "still rented" not in fleet.cli("down").stderr


def test_a_machine_that_never_came_leaves_the_shared_parameters_in_the_tables_title(fleet):
    fleet.cloud.upcoming.append({"launch": "quota"})
    job = rent(fleet, "--on=name=one", "command", "size=3", "--", "echo", "{size}", status=1)["job"]
    assert re.search(r"^command .*size=3$", fleet.cli("show", job).stdout, re.M)


def test_progress_says_why_a_machine_was_replaced(fleet):
    fleet.cloud.upcoming.append({"launch": "no capacity"})
    progress = fleet.cli("run", "--rent=aws:small", "--max-cost=10", "--yes", *WORK).stderr
    assert "rental 1, aws-small: ended (there is no capacity for aws:small" in progress


def test_a_machine_that_appears_after_a_refusal_or_a_cancellation_is_ended(fleet):
    fleet.cloud.upcoming.append({"created": "false refusal", "boot": "no boot"})
    job = rent(fleet)
    first, second = fleet.cloud.machines.values()
    assert (reasons(job), first.ended_by) == (["no-capacity", "finished"], "the server")
    assert first.ended_at < second.launched_at
    assert job["rentals"][0]["spend"] == pytest.approx(0.6)

    fleet.cloud.actions["cancel"] = lambda _: (
        fleet.cli("cancel", "last"),
        await_rental(fleet, "last", "ending"),
    )
    fleet.cloud.upcoming.append({"launch": "cancel", "boot": "no boot"})
    assert reasons(rent(fleet, status=1)) == ["cancelled"]
    assert (len(fleet.cloud.machines), fleet.cloud.running()) == (3, [])


def test_a_machine_that_never_joins_is_ended_and_replaced(fleet):
    fleet.cloud.upcoming.append({"boot": "no boot"})
    job = start_renting(fleet)
    await_rental(fleet, job, "booting")
    fleet.sql("UPDATE rentals SET changed_at = now() - interval '1 hour'")
    done = fleet.json("wait", job)
    assert reasons(done) == ["never-joined", "finished"]
    assert "Check that it can open the server's advertised address" in done["rentals"][0]["message"]


def test_without_a_server_a_machine_has_its_timer_and_powers_off_when_its_set_up_fails(fleet):
    killed = kill_server_at(fleet, "runtime", fault="failure")
    start_renting(fleet, cost=3)
    assert killed.wait(60)
    (machine,) = fleet.cloud.machines.values()
    assert machine.timer.interval == 180  # $3 buys 300 s, of which two minutes are kept.
    wait_for(lambda: machine.ended_at)
    assert machine.ended_by == "itself"
    (after_a_reboot,) = (fleet.cloud.folder / machine.id / "scripts" / "per-boot").iterdir()
    assert after_a_reboot.read_text().endswith("poweroff\n")


def test_a_machine_is_an_alert_until_its_provider_says_that_it_has_ended(fleet):
    with Receiver() as receiver:
        fleet.cli("notify", "add", "team", receiver.url)
        fleet.cloud.actions["outage"] = lambda _: setattr(fleet.cloud, "lists_to_fail", 10**6)
        fleet.cloud.upcoming.append({"work": "outage"})
        job = start_renting(fleet)
        await_rental(fleet, job, "ending")
        fleet.sql("UPDATE rentals SET changed_at = now() - interval '1 hour'")
        assert receiver.await_message("overdue-rental")["rental"] == "1"
        assert 'regatta_rental_overdue{rental="1",provider="aws",machine="aws-small"} 1' in metrics(fleet)
        assert "so it may still be billed" in fleet.cli("rentals").stdout
        fleet.cloud.lists_to_fail = 0
        await_rental(fleet, job, "ended")
        assert "regatta_rental_overdue{" not in metrics(fleet)


def test_a_restored_database_ends_and_launches_nothing_until_it_is_resumed(fleet, tmp_path):
    fleet.cli("backup", tmp_path / "backup")
    fleet.cli("restore", tmp_path / "backup", "--yes")
    tag = fleet.sql("SELECT tag FROM installation")
    # As the installation that the backup came from might have launched it since.
    later = fleet.cloud.add(Machine({"regatta-installation": tag, "regatta-rental": f"{tag}-{'b' * 12}"}))
    calls = len(fleet.cloud.calls)
    fleet.sql("UPDATE providers SET listed_at = '-infinity'")
    assert (
        "aws is paused"
        in fleet.cli("run", "gemm", "--rent=aws:small", "--max-cost=5", "--yes", status=2).stderr
    )
    fleet.run("command", "--", "sleep", "1")  # Ten rounds of the duty.
    assert (len(fleet.cloud.calls), later.ended_at) == (calls, None)
    fleet.cli("provider", "resume", "aws")
    wait_for(lambda: later.ended_at)
