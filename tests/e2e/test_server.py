"""The server as operators and other programs meet it."""

import json
import socket
import subprocess
import threading

import pytest
from fleet import ENDLESS, QUICK, free_address, grpc
from prometheus import Prometheus, needs_prometheus


def grpcurl(*arguments):
    return subprocess.run(["grpcurl", "-plaintext", *arguments], capture_output=True, text=True).stdout


def refusal(process):
    message = process.communicate(timeout=30)[1].decode()
    assert process.returncode != 0
    return message


def test_health_and_reflection_are_the_standard_ones(pair):
    server = pair.json("status")["server"]
    assert {"regatta.v1.JobService", "regatta.v1.AgentService"} <= set(grpcurl(server, "list").split())
    assert json.loads(grpcurl(server, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}


def test_a_repeated_submission_gets_the_same_job(pair):
    spec = {"benchmarks": [{"workload": "gemm", "sweep": [{"name": "device", "values": ["mps"]}]}]}
    call = (pair.json("status")["server"], "regatta.v1.JobService/SubmitJob", pair.token("submitter"))
    first, second = (grpc(*call, spec=spec, request_id="once")[1]["job"]["id"] for _ in range(2))
    assert first == second


@needs_prometheus
def test_prometheus_counts_the_fleet_the_queue_and_results_once_over_two_servers(fragile):
    fragile.cli("run", *QUICK)
    latest = fragile.json("run", *QUICK)["runs"][0]["metrics"]["throughput"]["value"]
    fragile.await_phase(fragile.submit(*ENDLESS, "--repeat", "3"))
    second = free_address()
    fragile.start_server("--listen", free_address(), metrics=second)
    query = Prometheus(fragile, second).values
    assert query('regatta_agents{state="online"}') == [1]
    assert query('regatta_runs{state="queued"}') == [2]
    assert query('regatta_runs_finished_total{state="succeeded",workload="gemm"}') == [2]
    assert query('regatta_latest_result{machine="one",metric="throughput",unit="GFLOP/s"}') == [
        pytest.approx(latest)
    ]


def test_two_servers_share_one_database(pair):
    second = free_address()
    pair.start_server("--listen", second)
    pair.await_server(second)
    pair.start_agent("far", server=second, token=pair.token("agent"))
    assert pair.json("run", *QUICK, "--on", "name=far")["runs"][0]["state"] == "succeeded"
    job = pair.submit(*ENDLESS, "--on", "name=far")
    pair.await_phase(job)
    assert pair.json("cancel", job)["state"] == "cancelled"
    assert pair.json("jobs", "--server", second, token=pair.token("viewer")) == pair.json("jobs")


def test_a_server_refuses_a_taken_port(pair):
    taken = pair.json("status")["server"]
    assert "is the port in use" in refusal(pair.start_server("--listen", taken, stderr=subprocess.PIPE))


def test_the_local_stack_waits_a_moment_for_its_port_and_only_then_takes_another(fragile):
    address = fragile.json("status")["server"]

    def stop_and_take_port():
        fragile.cli("down")
        return socket.create_server(("127.0.0.1", int(address.split(":")[1])))

    threading.Timer(0.5, stop_and_take_port().close).start()
    fragile.cli("up")
    assert fragile.json("status")["server"] == address
    with stop_and_take_port():
        fragile.cli("up")
    assert fragile.json("status")["server"] != address


def test_a_newer_database_is_refused(fragile):
    fragile.sql("INSERT INTO regatta_migrations VALUES (999, 'future')")
    fragile.cli("down")
    assert "schema version 999, newer" in fragile.cli("up", status=1).stderr


def test_an_agent_cannot_take_a_name_or_a_folder_that_is_in_use(pair, tmp_path):
    def start(name, state):
        server = pair.json("status")["server"]
        return pair.spawn(
            "regatta-agent", "--server", server, "--name", name, "--state", state, stderr=subprocess.PIPE
        )

    assert "already has the name 'two'" in refusal(start("two", tmp_path))
    assert "another agent is using" in refusal(start("three", pair.home / "two"))
