"""Telling people: what webhooks get, and that they get it."""

import os
import signal

import pytest
from fleet import Fleet, alive, await_judgement, wait_for
from receiver import Receiver, is_signed


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("hooks"), lease="2s", allow="commands") as fleet:
        fleet.cli(
            "schedule",
            "add",
            "broken",
            "command",
            "--cron=@yearly",
            "--on=name=one",
            "--",
            "false",
            "<!channel>",
        )
        yield fleet


@pytest.fixture
def fleet(stack):
    yield stack
    for webhook in stack.json("notify", "list")["webhooks"]:
        stack.cli("notify", "remove", webhook["name"])


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def fail_a_job(fleet):
    return fleet.json("schedule", "trigger", "broken", status=1)["job"]


def test_a_finding_and_its_recovery_are_sent_once_each_and_marked_in_the_history(fleet, receiver, tmp_path):
    def tick(rate, times):
        (tmp_path / "rate").write_text(f"rate {rate}")
        for _ in range(times):
            job = fleet.json("schedule", "trigger", "watched")["job"]
            await_judgement(fleet)
        return job

    secret = fleet.json("notify", "add", "team", receiver.url, "--events", "finding,recovery")["secret"]
    metric = ("--metric", r"throughput=rate (\S+)")
    fleet.cli(
        "schedule",
        "add",
        "watched",
        "command",
        "--cron=@yearly",
        "--as=rated",
        *metric,
        "--",
        "cat",
        tmp_path / "rate",
    )
    usual = tick(80, times=5)
    slow = tick(40, times=1)
    finding = receiver.await_message("finding")
    (change,) = finding["changes"]
    assert (change["workload"], change["before"], change["after"]) == (
        "rated",
        pytest.approx(80),
        pytest.approx(40),
    )
    points = fleet.json("history", "rated")["series"][0]["points"]
    assert {point["job"]: point["findings"] for point in points if point["findings"]} == {
        slow: [finding["finding"]]
    }

    assert "open finding" in fleet.cli("delete", usual, "--yes", status=2).stderr
    assert fleet.json("prune", "--older-than", "1ms")["kept"]["finding"] == 2
    assert "went from" in fleet.cli("explain", finding["finding"]).stdout

    tick(80, times=2)
    assert receiver.await_message("recovery")["finding"] == finding["finding"]
    assert len(receiver.requests) == 2
    assert all(is_signed(secret, request) for request in receiver.requests)
    fleet.cli("delete", usual, "--yes")
    assert fleet.json("regressions", "--all")["findings"] == []


def test_a_message_is_retried_in_order_and_survives_a_crash(fleet, receiver):
    fleet.cli("notify", "add", "team", receiver.url)
    receiver.status = 503
    jobs = [fail_a_job(fleet), fail_a_job(fleet)]
    wait_for(
        lambda: (
            [(each["waiting"], bool(each["error"])) for each in fleet.json("notify", "list")["webhooks"]]
            == [(2, True)]
        )
    )
    server = fleet.pid("server")
    os.kill(server, signal.SIGKILL)
    wait_for(lambda: not alive(server))
    receiver.status = 200
    fleet.cli("up")
    wait_for(lambda: len(receiver.taken("failure")) == 2)
    assert [message["job"] for message in receiver.taken("failure")] == jobs
    assert len({request["headers"]["webhook-id"] for request in receiver.requests}) == 2


def test_a_slow_receiver_delays_no_other_and_slack_gets_escaped_text(fleet, receiver):
    with Receiver() as slow:
        slow.answering.clear()
        fleet.cli("notify", "add", "a-slow", slow.url)
        fleet.cli("notify", "add", "slack", receiver.url, "--format", "slack")
        for count in (1, 2):
            fail_a_job(fleet)
            wait_for(lambda count=count: len(receiver.taken()) == count)
        assert len({request["headers"]["webhook-id"] for request in slow.requests}) == 1
    assert "&lt;!channel&gt;" in receiver.taken()[0]["text"]


def test_a_refused_message_is_given_up_and_a_paused_webhook_gets_none(fleet, receiver):
    fleet.cli("notify", "add", "team", receiver.url)
    receiver.status = 400
    assert "status 400" in fleet.cli("notify", "test", "team", status=1).stderr
    fail_a_job(fleet)
    wait_for(lambda: fleet.json("notify", "list")["webhooks"][0]["dropped"] == 1)
    receiver.status = 200
    fleet.cli("notify", "pause", "team")
    fail_a_job(fleet)
    wait_for(lambda: fleet.sql("SELECT count(*) FROM jobs WHERE may_fail") == "0")
    fleet.cli("notify", "resume", "team")
    job = fail_a_job(fleet)
    assert receiver.await_message()["job"] == job


def test_a_lost_agent_is_announced_unless_it_was_drained(fleet, receiver):
    fleet.cli("notify", "add", "team", receiver.url, "--events", "lost-agent")
    agents = [fleet.start_agent(name) for name in ("resting", "fallen")]
    fleet.cli("drain", "resting")
    for agent in agents:
        agent.kill()
    assert receiver.await_message("lost-agent")["agents"] == ["fallen"]


def test_bad_settings_are_refused_and_a_urls_path_is_never_shown(fleet, receiver):
    fleet.cli("notify", "add", "team", receiver.url)
    for words, why in [
        (("team", receiver.url), "already"),
        (("other", "file:///private-part"), "https://"),
        (("other", receiver.url, "--events", "findings"), "did you mean 'finding'"),
    ]:
        refusal = fleet.cli("notify", "add", *words, status=2).stderr
        assert why in refusal
        assert "private-part" not in refusal
    assert "private-part" not in fleet.cli("notify", "list").stdout + fleet.cli("audit").stdout
