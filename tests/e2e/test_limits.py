"""Past a limit the refusal names it, while the CLI and the server each have 1 GiB and ten seconds of CPU."""

import resource
import subprocess
import sys

import pytest
from fleet import QUICK, Fleet, free_address, grpc, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")

GIB = 1 << 30
CPU_SECONDS = 10
GEMM = "benchmarks:\n- workload: gemm\n"


def cap(pid=0):
    used = int(subprocess.check_output(["ps", "-o", "cputimes=", str(pid)])) if pid else 0
    resource.prlimit(pid, resource.RLIMIT_DATA, (GIB, GIB))
    resource.prlimit(pid, resource.RLIMIT_CPU, (used + CPU_SECONDS, resource.RLIM_INFINITY))


@pytest.fixture
def capped(trusting):
    server = trusting.pid("server")
    cap(server)
    yield trusting
    assert trusting.pid("server") == server


def laughs():
    levels = "".join(f"    p{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(20))
    return f"{GEMM}  params:\n    p0: &a0 [1, 1]\n{levels}"


def echoes():
    return f"benchmarks:\n- &a {{workload: gemm, params: {{n: [{'1,' * 20_000}1]}}}}\n" + "- *a\n" * 20_000


SUITES = {
    "size": (lambda: GEMM + "#" * (1 << 20), "1048576 bytes"),
    "nesting": (lambda: GEMM + "  params: " + "[" * 500_000, "nested more than"),
    "nested aliases": (laughs, "needs a single value"),
    "repeated aliases": (echoes, "with its aliases spelt out"),
    "value": (lambda: GEMM + "  params: {n: " + "1" * 2000 + "}", "1024"),
}


@pytest.mark.parametrize("case", SUITES)
def test_a_suite(capped, tmp_path, case):
    make, message = SUITES[case]
    (tmp_path / "s.yaml").write_text(make())
    assert message in capped.cli("run", "--suite", tmp_path / "s.yaml", status=2, preexec_fn=cap).stderr


JOBS = {
    "range": (["gemm", "seed=1..2000000000"], "10000"),
    "points": (["gemm", "n=1..9999", "seed=1..9999", "threads=1..999"], "a job may have 10000"),
    "runs": (["gemm", "n=1..9999", "--repeat=1000"], "a job may have 100000"),
    "selector": (["gemm", "--on", "a," * 10_000], "16384 bytes"),
    "command": (["command", "--", "echo", "x" * 40_000], "32768"),
    "plan": (
        ["command", "n=1..9999", "--repeat=10", "--", "echo", "{n}" + "x" * 30_000],
        "may have 67108864",
    ),
}


@pytest.mark.parametrize("case", JOBS)
def test_a_job(capped, case):
    arguments, message = JOBS[case]
    assert message in capped.cli("run", *arguments, status=2, preexec_fn=cap).stderr


def test_an_import_and_an_upload(capped, tmp_path):
    with (tmp_path / "huge.csv").open("w") as sparse:
        sparse.truncate(50 * GIB)
    assert "64 MiB" in capped.cli("import", tmp_path / "huge.csv", status=2, preexec_fn=cap).stderr
    upload = ("run", "command", "--upload", tmp_path, "--", "true")
    assert "an upload may have" in capped.cli(*upload, status=2, preexec_fn=cap).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "machine,workload,throughput\n" + "a,w,1\n" * 10_000_000, "100000"),
        (lambda: '{"results": ' + "[" * 60_000_000, "nested"),
    ],
    ids=["rows", "nesting"],
)
def test_an_import_that_is_small_enough_to_read(capped, tmp_path, text, message):
    (tmp_path / "in").write_text(text())
    assert message in capped.cli("import", tmp_path / "in", status=2, preexec_fn=cap).stderr


def test_labels(capped, tmp_path):
    labels = [f"--label=l{i}=1" for i in range(65)]
    agent = capped.spawn(
        "regatta-agent", "--state", tmp_path, *labels, stderr=subprocess.PIPE, preexec_fn=cap
    )
    assert b"may have 64 labels" in agent.communicate(timeout=60)[1]


@pytest.mark.parametrize(
    ("flood", "message"),
    [
        ("yes '{}'", "more than 10000 events a second"),
        ("cat /dev/zero", "longer than 8388608 bytes"),
        ("""seq -f '{"metrics": {"m%.0f": {"value": 1}}}' 1e12""", "past 1000 metrics"),
    ],
    ids=["rate", "size", "metrics"],
)
def test_a_command_that_floods_its_events_is_stopped(capped, flood, message):
    cap(capped.pid("agent"))
    run = capped.run("command", "--", "sh", "-c", f'{flood} >"$REGATTA_EVENTS"', status=1)
    assert run["reason"] == "bad-result"
    assert message in run["message"]


def test_a_token_that_calls_too_often_is_slowed_and_no_other_is(tmp_path):
    with Fleet(tmp_path) as fleet:
        server = free_address()
        fleet.start_server("--listen", server, "--calls-per-second=1")
        greedy, modest = fleet.token("admin"), fleet.token("viewer")
        call = (server, "regatta.v1.JobService/ListJobs")
        fleet.await_server(server)
        refusal = wait_for(lambda: (answer := grpc(*call, greedy))[0] != "OK" and answer)
        assert refusal == ("THROTTLED", "too many calls: a token may make 1 a second")
        assert grpc(*call, modest)[0] == "OK"
        assert fleet.run("--server", server, *QUICK, token=greedy)["state"] == "succeeded"
