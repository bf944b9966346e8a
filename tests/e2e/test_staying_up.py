"""No caller and no frozen database takes the server down, or makes it claim to be well."""

import gzip
import os
import signal
import struct
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from fleet import descendants, free_address, wait_for
from postgres import Postgres, Server, needs_unprivileged


def call_with_gzip(server, method, message, *headers):
    """Returns the response's headers and trailers. grpcurl cannot compress."""
    body = gzip.compress(message)
    command = [
        "curl",
        "--silent",
        "--http2-prior-knowledge",
        "--noproxy",
        "*",
        "--data-binary",
        "@-",
        "-D-",
        "-o",
        os.devnull,
    ]
    for header in ("content-type: application/grpc", "te: trailers", "grpc-encoding: gzip", *headers):
        command += ["-H", header]
    framed = struct.pack(">BI", 1, len(body)) + body
    return subprocess.run(
        [*command, f"http://{server}/{method}"], input=framed, capture_output=True
    ).stdout.decode()


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


@pytest.mark.skipif(not Path("/proc").exists(), reason="it reads /proc")
def test_a_request_is_not_inflated_before_its_credential_is_checked(solo):
    server, pid = solo.json("status")["server"], solo.pid("server")
    viewer = "authorization: Bearer " + solo.token("viewer")
    empty_prices = b"\x0a\x00" * (16 << 20)
    before = peak_megabytes(pid)
    assert "grpc-status: 16" in call_with_gzip(server, "regatta.v1.ResultService/SetPrices", empty_prices)
    assert "grpc-status: 7" in call_with_gzip(
        server, "regatta.v1.ResultService/SetPrices", empty_prices, viewer
    )
    assert "grpc-status: 0" in call_with_gzip(server, "grpc.health.v1.Health/Check", empty_prices)
    assert peak_megabytes(pid) - before < 16
    assert "grpc-status: 0" in call_with_gzip(server, "regatta.v1.JobService/ListJobs", b"\x08\x01", viewer)


def test_reflection_over_tls_needs_a_credential(solo):
    address = free_address()
    solo.start_server("--listen", "tls://" + address)

    def listed(*options):
        return subprocess.run(
            ["grpcurl", "-insecure", *options, address, "list"], capture_output=True, text=True
        ).stdout

    token = solo.token("viewer")
    assert "regatta.v1.JobService" in wait_for(lambda: listed("-H", f"authorization: Bearer {token}"))
    assert listed() == ""


def test_long_calls_that_wait_hold_up_neither_short_ones_nor_another_callers(solo, tmp_path):
    (tmp_path / "a.csv").write_text("machine,workload,throughput\nm,w,1\n")
    job = solo.json("import", tmp_path / "a.csv")["job"]
    (tmp_path / "a.csv").write_text("machine,workload,throughput\nm,w,2\n")
    viewer = solo.token("viewer")
    # Imports wait for this lock, and reading does not.
    with subprocess.Popen(
        ["psql", "-Xq", solo.json("status")["database_url"]], stdin=subprocess.PIPE, text=True
    ) as psql:
        print("BEGIN; LOCK jobs IN SHARE MODE;", file=psql.stdin, flush=True)
        wait_for(
            lambda: solo.sql(
                "SELECT 1 FROM pg_locks WHERE mode = 'ShareLock' AND relation = 'jobs'::regclass"
            )
        )
        imports = [solo.spawn("regatta", "import", tmp_path / "a.csv") for _ in range(6)]
        wait_for(
            lambda: solo.sql(
                "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ 'import_hash'"
            )
        )
        solo.cli("jobs")
        solo.cli("compare", job, token=viewer)
        assert [each.poll() for each in imports] == [None] * 6
    assert [each.wait() for each in imports] == [0] * 6


def health(server):
    url = f"http://{server.env['REGATTA_METRICS_LISTEN']}/healthz"
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60).status
    except urllib.error.HTTPError as error:
        return error.code


@needs_unprivileged
def test_a_frozen_primary_fails_the_health_check_and_is_left_for_its_standby(tmp_path):
    with Postgres(tmp_path / "primary").create().serving() as primary:
        standby = Postgres(tmp_path / "standby").follow(primary)
        url = f"postgresql://regatta@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/postgres?connect_timeout=2"
        with standby.serving(), Server(tmp_path, url).serving() as server:
            wait_for(lambda: standby.sql("SELECT 1 FROM pg_tables WHERE tablename = 'prices'"))
            wait_for(lambda: standby.sql("SELECT 1 FROM prices WHERE subject = 'first'"))
            watch = ["grpcurl", "-plaintext", server.env["REGATTA_LISTEN"], "grpc.health.v1.Health/Watch"]
            postmaster = int((primary.folder / "postmaster.pid").read_text().split()[0])
            with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as watcher:
                statuses = (line.split('"')[3] for line in watcher.stdout if "status" in line)
                assert "SERVING" in statuses
                os.kill(postmaster, signal.SIGSTOP)
                frozen = [postmaster, *descendants(postmaster)]
                try:
                    for pid in frozen:
                        os.kill(pid, signal.SIGSTOP)
                    assert next(statuses) == "NOT_SERVING"
                    assert health(server) == 503
                    assert server.run("regatta", "jobs").returncode == 3
                    standby.sql("SELECT pg_promote()")
                    wait_for(lambda: server.writes("second") and health(server) == 200)
                finally:
                    watcher.kill()
                    for pid in frozen:
                        os.kill(pid, signal.SIGCONT)
