"""The promises, kept while the real programs are killed."""

import json
import os
import signal
import subprocess

import pytest
from fleet import BIN, ENDLESS, QUICK, Fleet, alive, free_address, runner_of, wait_for

BRIEF = ("gemm", "n=64", "threads=1", "--duration", "2s")


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not alive(pid))


def reasons(run):
    return [attempt["reason"] for attempt in run["history"]]


def test_runs_on_two_agents_outlive_a_server_that_is_dead_for_longer_than_a_lease(fragile):
    fragile.start_agent("two", "--host-lock", fragile.home / "another-host")
    job = fragile.submit("gemm", "n=64", "threads=1", "--duration", "8s")
    waiter = fragile.spawn("regatta", "wait", job, "--json", stdout=subprocess.PIPE)
    wait_for(lambda: all(run.get("progress", {}).get("phase") == "measure" for run in fragile.runs(job)))
    before = fragile.json("status")

    kill(before["pids"]["server"])
    overdue = [
        "psql",
        "-XAt",
        before["database_url"],
        "-c",
        "SELECT bool_and(lease_expires_at < now()) FROM runs",
    ]
    wait_for(lambda: subprocess.check_output(overdue).strip() == b"t")
    after = fragile.json("up")

    assert {name for name, pid in after["pids"].items() if pid != before["pids"][name]} == {"server"}
    runs = json.loads(waiter.communicate(timeout=60)[0])["runs"]
    assert [(run["state"], run["attempts"]) for run in runs] == [("succeeded", 1)] * 2
    assert [log["text"].count("warmed up") for log in fragile.json("logs", job)["logs"]] == [1, 1]


def test_one_token_with_two_servers_takes_an_agent_and_the_cli_to_whichever_lives(fragile):
    addresses = [free_address(), free_address()]
    both = "--advertise=" + ",".join(addresses)

    def start(address):
        return fragile.start_server(f"--listen=tls://{address}", both)

    def token(role):
        database = fragile.json("status")["database_url"]
        command = [BIN / "regatta-server", "--database-url", database, f"--listen=tls://{addresses[0]}", both]
        return subprocess.check_output([*command, "token", "--role", role], text=True).strip()

    server, person = start(addresses[1]), token("submitter")
    wait_for(lambda: subprocess.run([BIN / "regatta", "jobs"], env={"REGATTA_TOKEN": person}).returncode == 0)
    fragile.spawn("regatta-agent", "--name=far", "--state", fragile.home / "far", token=token("agent"))
    wait_for(lambda: "far" in fragile.online())
    job = fragile.json("run", "--detach", *BRIEF, "--repeat=2", "--on=name=far", token=person)["job"]
    waiter = fragile.spawn("regatta", "wait", job, "--json", stdout=subprocess.PIPE, token=person)
    fragile.await_phase(job)
    server.kill()
    start(addresses[0])
    assert [reasons(run) for run in json.loads(waiter.communicate(timeout=60)[0])["runs"]] == [[None], [None]]


def test_a_result_waits_on_disk_through_the_death_of_both_server_and_agent(fragile):
    job = fragile.submit(*BRIEF)
    fragile.await_phase(job)
    pids = fragile.json("status")["pids"]
    kill(pids["server"])
    report = fragile.home / "agent" / "spool" / "report"
    wait_for(lambda: b"throughput" in report.read_bytes())
    kill(pids["agent"])

    fragile.cli("up")
    assert reasons(fragile.json("wait", job)["runs"][0]) == [None]
    wait_for(lambda: not report.exists())


def test_a_killed_agent_takes_its_runner_along_and_its_run_is_tried_again(fragile):
    identity = fragile.json("agents")["agents"][0]["id"]
    job = fragile.submit(*BRIEF)
    fragile.await_phase(job)
    runner = runner_of(fragile.pid("agent"))
    os.kill(runner, signal.SIGSTOP)  # So that it cannot end by itself.
    kill(fragile.pid("agent"))
    wait_for(lambda: not alive(runner))

    fragile.cli("up")
    assert reasons(fragile.json("wait", job)["runs"][0]) == ["agent-lost", None]
    assert [agent["id"] for agent in fragile.json("agents")["agents"]] == [identity]


def test_a_job_for_any_agent_moves_to_the_other_when_one_is_killed(fragile):
    pids = {"one": fragile.pid("agent"), "two": fragile.start_agent("two").pid}
    job = fragile.submit(*BRIEF, "--any")
    victim = fragile.await_phase(job)["machine"]
    kill(pids.pop(victim))
    (run,) = fragile.json("wait", job)["runs"]
    assert [attempt["machine"] for attempt in run["history"]] == [victim, *pids]


def test_a_run_that_keeps_losing_its_agent_stops_being_tried(fragile):
    job = fragile.submit(*ENDLESS)
    for attempt in (1, 2, 3):
        wait_for(
            lambda n=attempt: (run := fragile.runs(job)[0])["attempts"] == n and run["state"] == "running"
        )
        kill(fragile.pid("agent"))
        fragile.cli("up")
    (run,) = fragile.json("wait", job, status=1)["runs"]
    assert (run["reason"], run["attempts"]) == ("agent-lost", 3)


def test_an_agent_that_wakes_after_its_lease_keeps_a_run_that_nobody_has_taken(fragile):
    job = fragile.submit(*BRIEF)
    fragile.await_phase(job)
    agent = fragile.pid("agent")
    os.kill(agent, signal.SIGSTOP)
    try:
        wait_for(lambda: fragile.runs(job)[0]["state"] == "queued")
    finally:
        os.kill(agent, signal.SIGCONT)
    assert reasons(fragile.json("wait", job)["runs"][0]) == [None]


def test_an_acknowledged_job_survives_a_killed_database(fragile):
    job = fragile.submit(*BRIEF, "--repeat", "2")
    fragile.await_phase(job)
    kill(fragile.pid("postgres"))
    fragile.cli("up")
    assert [reasons(run) for run in fragile.json("wait", job)["runs"]] == [[None], [None]]


def test_down_hands_a_run_back_and_leaves_no_process(fragile):
    job = fragile.submit(*ENDLESS)
    fragile.await_phase(job)
    pids = [*fragile.json("status")["pids"].values(), runner_of(fragile.pid("agent"))]
    fragile.cli("down")
    assert not any(map(alive, pids))
    fragile.cli("up")
    assert reasons(fragile.await_phase(job)) == ["agent-stopped", None]


def test_a_gpu_that_has_gone_is_not_swapped_for_the_cpu(fragile):
    # Stands in for a machine that had a GPU when its agent started.
    runner = fragile.home / "runner"
    runner.write_text(f"""#!/bin/sh
        [ "$1" = describe ] || exec '{BIN}/regatta-runner' "$@"
        env -u REGATTA_EVENTS '{BIN}/regatta-runner' describe |
            sed 's/"devices":./&"cuda",/' >"$REGATTA_EVENTS"
    """)
    runner.chmod(0o755)
    fragile.start_agent("gpu", "--runner", runner)
    (run,) = fragile.json("run", *QUICK, "--on", "name=gpu")["runs"]
    assert (run["device"], run["state"], run["reason"], run["attempts"]) == (
        "cuda",
        "skipped",
        "unsupported",
        1,
    )


def test_sharing_a_host_is_opt_in_and_flagged(fragile):
    for name in ("left", "right"):
        fragile.start_agent(name, "--share-host")
    fragile.await_phase(fragile.submit(*ENDLESS, "--on", "name=left"))
    assert "shared-host" in fragile.json("run", *QUICK, "--on", "name=right")["runs"][0]["flags"]


def test_stacks_with_awkward_homes_run_side_by_side(fragile, tmp_path):
    with Fleet(tmp_path / ("a b&c='d' ü%" + "x" * 120)) as other:
        other.cli("run", *QUICK)
        assert fragile.json("jobs")["jobs"] == []


@pytest.mark.parametrize("ending", ["stopped", "exits"])
def test_the_keeper_ends_a_child_that_detached_and_ignores_sigterm(ending):
    stubborn = (
        "import os, signal as s; os.setsid(); s.signal(s.SIGTERM, s.SIG_IGN); print(os.getpid()); s.pause()"
    )
    script = f'python -uc "{stubborn}" & trap "exit 7" USR1; echo $$; wait'
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
        subprocess.Popen(
            [BIN / "regatta-keeper", "--", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as keeper,
    ):
        shell, detached = int(keeper.stdout.readline()), int(keeper.stdout.readline())
        if ending == "stopped":
            keeper.stdin.close()
        else:
            os.kill(shell, signal.SIGUSR1)
        assert keeper.wait(30) == (7 if ending == "exits" else -signal.SIGTERM)
        assert not alive(detached)
        assert bystander.poll() is None
