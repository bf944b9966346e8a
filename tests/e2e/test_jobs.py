"""The main job on two agents: submit, run, keep, read."""

import os
import signal
import subprocess
from itertools import pairwise

import pytest
from fleet import ENDLESS, QUICK, alive, runner_of, wait_for


def test_a_job_is_sweep_by_agents_by_repeats(pair):
    job = pair.json("run", "gemm", "n=32,64", "--repeat", "2", "--duration", "100ms")
    assert sorted((run["machine"], run["params"]["n"], run["repeat"]) for run in job["runs"]) == [
        (machine, n, repeat) for machine in ("one", "two") for n in ("32", "64") for repeat in (1, 2)
    ]
    for run in job["runs"]:
        assert (run["state"], run["attempts"], run["device"]) == ("succeeded", 1, "cpu")
        rate = run["metrics"]["throughput"]
        assert rate["unit"] == "GFLOP/s"
        assert rate["low"] <= rate["value"] <= rate["high"]
        assert run["environment"]["math_library"].startswith("OpenBLAS 0.")
        assert run["environment"]["math_kernel"]
        assert run["environment"]["threads"] == run["environment"]["cpus"]

    rows = pair.json("compare", job["job"], "--baseline", "one")["rows"]
    assert [row["repeats"] for row in rows] == [2] * 4
    rate = {(row["machine"], row["params"]["n"]): row["metrics"]["throughput"]["value"] for row in rows}
    for row in rows:
        n = row["params"]["n"]
        assert row["metrics"]["speedup"]["value"] == pytest.approx(rate[row["machine"], n] / rate["one", n])


def test_throughput_is_what_the_stored_raw_steps_give(pair):
    job = pair.json("run", *QUICK, "--on", "room=lab")["job"]
    (run,) = pair.json("show", job, "--steps")["runs"]
    measured = run["steps"]["seconds"][run["steps"]["warmup"] :]
    assert run["machine"] == "two"
    assert run["metrics"]["throughput"]["value"] == pytest.approx(
        2 * 64**3 / 1e9 * len(measured) / sum(measured)
    )


def test_workers_are_single_threaded_loops_without_a_latency(pair):
    one, two = pair.json("run", "gemm", "n=128", "workers=1,2", "--duration", "100ms", "--any")["runs"]
    assert one["machine"] == two["machine"]
    assert (one["environment"]["threads"], two["environment"]["threads"]) == ("1", "1")
    assert "latency_p50" in one["metrics"]
    assert "latency_p50" not in two["metrics"]


def test_every_precision_passes_its_check_or_is_skipped(pair):
    job = pair.json("run", "gemm", "n=96", "dtype=fp64,fp16,bf16,tf32", "--duration", "50ms", "--any")
    assert [run.get("reason") for run in job["runs"]] == [None, None, None, "unsupported"]


def test_a_product_that_would_dwarf_the_budget_is_not_started(pair):
    (run,) = pair.json("run", "gemm", "n=65536", "--duration", "1s", "--any")["runs"]
    assert (run["state"], run["reason"]) == ("skipped", "over-budget")


def test_a_missing_device_is_skipped_and_has_no_metrics(pair):
    cpu, cuda = pair.json("run", *QUICK, "device=cpu,cuda", "--on", "name=one")["runs"]
    assert cpu["state"] == "succeeded"
    assert (cuda["state"], cuda["reason"], cuda["device"], cuda["metrics"]) == (
        "skipped",
        "unsupported",
        "cuda",
        {},
    )


def test_a_second_agent_waits_while_the_host_is_busy(pair):
    first = pair.submit(*ENDLESS, "--on", "name=one")
    pair.await_phase(first)
    second = pair.submit(*QUICK, "--on", "name=two")
    pair.await_phase(second, "waiting")
    pair.cli("cancel", first)
    pair.cli("wait", second)


def test_logs_and_progress_are_live_and_cancel_ends_the_process(pair):
    job = pair.submit(*ENDLESS, "--on", "name=two", "--repeat", "2")
    follower = pair.spawn("regatta", "logs", "-f", job, stdout=subprocess.PIPE, text=True)
    assert any("warmed up" in line for line in follower.stdout)
    wait_for(lambda: "GFLOP/s" in pair.runs(job)[0]["progress"]["note"])
    runner = runner_of(pair.two.pid)

    assert [run["state"] for run in pair.json("cancel", job)["runs"]] == ["cancelled", "cancelled"]
    assert not alive(runner)
    assert follower.wait(30) == 0
    pair.cli("wait", job, status=1)


def test_higher_priorities_start_first(pair):
    blocker = pair.submit(*ENDLESS, "--on", "name=one")
    pair.await_phase(blocker)
    low, high = (pair.submit(*QUICK, "--on", "name=one", "--priority", priority) for priority in (0, 5))
    pair.cli("cancel", blocker)
    spans = [pair.json("wait", job)["runs"][0]["history"][0] for job in (high, low)]
    assert all(a["finished_at"] <= b["started_at"] for a, b in pairwise(spans))


def test_a_run_fails_at_its_timeout(pair):
    (run,) = pair.json("run", *ENDLESS, "--timeout", "1s", "--any", status=1)["runs"]
    assert (run["state"], run["reason"], run["attempts"]) == ("failed", "timeout", 1)


def test_a_crash_fails_one_run_with_its_reason_and_log(pair):
    job = pair.submit(*ENDLESS, "--on", "name=two")
    pair.await_phase(job)
    os.kill(runner_of(pair.two.pid), signal.SIGSEGV)
    shown = pair.cli("wait", job, status=1).stdout
    assert "failed: crashed" in shown
    assert "signal 11" in shown
    assert "| warmed up" in shown
    pair.cli("run", *QUICK, "--on", "name=two")


def test_an_interrupt_without_a_terminal_cancels(pair):
    run = pair.spawn(
        "regatta", "run", *ENDLESS, "--any", stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    job = run.stderr.readline().split()[-1]
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 1
    assert pair.runs(job)[0]["state"] == "cancelled"


def test_a_suite_runs_dry_then_for_real_then_again(pair, tmp_path):
    suite = tmp_path / "nightly.yaml"
    suite.write_text(
        "on: room=lab\nduration: 50ms\nbenchmarks:\n- workload: gemm\n  params: {n: 16..64:x2}\n"
    )
    jobs_before = pair.json("jobs")
    planned = pair.json("run", "--suite", suite, "--dry-run")
    assert pair.json("jobs") == jobs_before

    first = pair.json("run", "--suite", suite)
    again = pair.json("rerun", first["job"])
    assert again["job"] != first["job"]
    for job in (planned, first, again):
        assert [(run["machine"], run["params"]["n"]) for run in job["runs"]] == [
            ("two", n) for n in ("16", "32", "64")
        ]


def test_a_job_larger_than_a_page_is_listed_whole(pair):
    assert len(pair.json("run", "gemm", "n=1..450", "device=mps", "--on", "name=one")["runs"]) == 450


def test_output_in_a_pipe_is_plain_and_progress_stays_out_of_it(pair):
    result = pair.cli("run", *QUICK, "--any")
    assert result.stdout.startswith("Job ")
    assert "GFLOP/s" in result.stdout
    assert not set("\x1b█") & set(result.stdout + result.stderr)


def test_the_fleet_describes_itself(pair):
    (agent,) = pair.json("agents", "--on", "room in (lab)")["agents"]
    assert agent["labels"].keys() >= {"name", "os", "arch", "cpu", "cpus", "platform", "room"}
    (gemm,) = pair.json("workloads", "gemm")["workloads"]
    assert {"n", "dtype", "threads", "workers"} <= {parameter["name"] for parameter in gemm["parameters"]}
