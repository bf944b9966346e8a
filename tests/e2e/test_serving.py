"""`llm-serve`: its permissions, the servers that it starts, and what is made of its loads."""

import csv
import io
import json
import os
import re
import shutil
import ssl
import subprocess
import sys

import pytest
import scripted_server
from browser import needs_chromium, render, sections
from fleet import Fleet, alive, value
from scripted_server import ScriptedServer

SMALL = ("prompt=16", "output=3", "requests=10")
SERVER = ("--", sys.executable, scripted_server.__file__, "{port}", "0.5")
KEY = "sk-not-a-real-key-0123456789"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("serving"), allow="endpoints,commands") as made:
        made.cli("price", "set", "one", "3.6")
        yield made


@pytest.fixture(scope="module")
def sweep(fleet):
    """A job whose one run starts a server. With 20 ms for each request, 64 users must miss the limit."""
    limit = ("--within", "ttft_p90 <= 0.8 s")
    return fleet.json(
        "run", "llm-serve", "prompt=16", "output=3", "requests=64", "concurrency=1,2,64", *limit, *SERVER
    )


def test_one_server_takes_every_load_and_ends_with_its_run(fleet, sweep):
    (run,) = sweep["runs"]
    assert [load["params"] for load in run["loads"]] == [{"concurrency": each} for each in ("1", "2", "64")]
    assert run["params"]["within"] == "ttft_p90<800ms"
    assert value(run, "startup_time") >= 0.5
    (pid,) = re.findall(r"pid (\d+)", fleet.cli("logs", sweep["job"]).stdout)
    assert not alive(int(pid))

    assert run["loads"][2]["within_limits"] is False
    (best,) = [load for load in run["loads"] if load["best"]]
    assert best is not run["loads"][2]
    assert value(run, "throughput") == value(best, "throughput")
    for load in run["loads"]:
        assert value(load, "cost_per_million_tokens") == pytest.approx(1000 / value(load, "throughput"))


def test_each_load_is_a_point_in_tables_comparisons_exports_and_views(fleet, sweep, tmp_path):
    job = sweep["job"]
    shown = fleet.cli("show", job).stdout
    assert re.findall(r"^ +\d+ +one +cpu +(\d+) ", shown, flags=re.MULTILINE) == ["1", "2", "64"]
    comparison = fleet.json("compare", job)
    assert {row["params"]["concurrency"] for row in comparison["rows"]} == {"1", "2"}
    assert "Left out for missing their latency limits: one concurrency=64." in comparison["notes"]
    table = fleet.cli("export", job, "--format", "csv").stdout
    assert [row["concurrency"] for row in csv.DictReader(io.StringIO(table))] == ["1", "2", "64"]
    (tmp_path / "loads.csv").write_text(table)
    assert fleet.json("import", tmp_path / "loads.csv")["job"] == job
    query = f"""SELECT load, limit_value FROM load_history
                WHERE job_id = {job} AND metric = 'ttft_p90' ORDER BY load_number"""
    assert fleet.sql(query).split() == [f"concurrency={each}|0.8" for each in (1, 2, 64)]


@needs_chromium
def test_a_report_draws_the_curve_with_its_limit(fleet, sweep, tmp_path):
    part = sections(render(fleet, tmp_path, sweep["job"]))["Latency against throughput"]
    assert "limit: 800 ms" in part
    assert "ttft_p90 (" in part
    assert part.count('class="point"') == 3 * 3


def test_a_search_brackets_the_highest_rate_and_says_how_sure_it_is(fleet):
    search = ("rate=max", "requests=30", "--within", "ttft_p90<500ms", "--precision", "20%")
    job = fleet.json("run", "llm-serve", "prompt=16", "output=3", *search, *SERVER)
    (run,) = job["runs"]
    assert value(run, "max_rate") < value(run, "missed_rate") <= 1.2 * value(run, "max_rate")
    assert value(run, "max_rate") < 100, "the server takes 50 a second"
    assert [float(load["params"]["rate"]) for load in run["loads"] if load["best"]] == [
        value(run, "max_rate")
    ]
    assert re.search(r"From 30 requests, it is \d+% sure", run["assumptions"][0])
    assert "highest rate" in fleet.cli("show", job["job"]).stdout
    assert len(fleet.json("compare", job["job"])["rows"]) == 1


def test_limits_that_no_rate_keeps_fail_the_search(fleet):
    run = fleet.run("llm-serve", *SMALL, "rate=max", "--within", "ttft_p50<1ms", *SERVER, status=1)
    assert run["reason"] == "limits-missed"
    assert "10 of 10 requests missed ttft_p50<1ms" in run["message"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("sh", "-c", "exit 3", "{port}"), "exited with status 3 before it was ready"),
        (("absent", "{port}"), "start absent"),
    ],
)
def test_a_server_that_does_not_start_fails_its_run(fleet, command, message):
    assert message in fleet.run("llm-serve", "--", *command, status=1)["message"]


def test_a_server_that_is_never_ready_fails_its_run(fleet):
    run = fleet.run("llm-serve", "startup_timeout=200ms", "--", "sh", "-c", "sleep 600", "{port}", status=1)
    assert "was not ready on its {port} after 200ms" in run["message"]


def test_a_server_that_dies_under_a_load_leaves_the_earlier_ones(fleet):
    run = fleet.run("llm-serve", *SMALL, "concurrency=1,2,4", *SERVER, "15")
    assert [load["params"]["concurrency"] for load in run["loads"]] == ["1", "2"]
    assert value(run, "error_rate") == 0
    assert not run["loads"][1]["metrics"]
    assert "concurrency=2" in run["flag_details"]["loads-missing"]["detail"]


@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
def test_the_server_runs_as_the_user_for_commands(fleet):
    fleet.start_agent("other", "--allow", "endpoints,commands", "--run-as", "nobody")
    try:
        job = fleet.json(
            "run", "llm-serve", "--on", "name=other", "--", "sh", "-c", "id -un", "{port}", status=1
        )
        assert "nobody" in fleet.cli("logs", job["job"]).stdout
    finally:
        fleet.children[-1].terminate()
        fleet.children[-1].wait()


def test_a_running_server_gets_neither_the_clients_price_nor_its_hardware(fleet):
    with ScriptedServer() as server:
        job = fleet.json("run", "llm-serve", f"url={server.url}/chat/completions", *SMALL, "--on", "name=one")
    (run,) = job["runs"]
    (row,) = fleet.json("compare", job["job"], "--plan", "on-demand")["rows"]
    for result in (run, run["loads"][0], row):
        assert not {"cost_per_million_tokens", "total_cost", "power", "peak_memory"} & set(result["metrics"])
    assert run["environment"]["remote_server"] == server.address
    assert "cpu" not in run["environment"]
    assert server.requests[0]["messages"][0]["role"] == "user"


def test_the_users_prompts_are_uploaded_and_replayed_once(fleet, tmp_path):
    lines = [{"prompt": "Größe?", "max_tokens": 4}, {"messages": [{"role": "user", "content": "Hi there"}]}]
    (tmp_path / "mine.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    with ScriptedServer() as server:
        replay = ("llm-serve", f"url={server.url}", "output=3", "warmup=0", "--on", "name=one")
        fleet.cli("run", *replay, f"data={tmp_path / 'mine.jsonl'}")
        outside = fleet.cli("run", *replay, "data=/etc/passwd", "--upload", tmp_path, status=2)
    sent = [(request["messages"][0]["content"], request["max_tokens"]) for request in server.requests]
    assert sent == [("Größe?", 4), ("Hi there", 3)]
    assert "never one of the agent's" in outside.stderr


def test_no_library_is_loaded_from_an_upload(fleet, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("A program that tries to load this cannot start.")
    with ScriptedServer() as server:
        run = fleet.run("llm-serve", f"url={server.url}", *SMALL, "--upload", tmp_path, "--on", "name=one")
    assert value(run, "error_rate") == 0


@pytest.fixture
def certificate(tmp_path):
    """A context for a server at 127.0.0.1. Its certificate is in certificate.pem."""
    files = (tmp_path / "certificate.pem", tmp_path / "key.pem")
    options = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(
        [shutil.which("openssl"), *options, "-out", files[0], "-keyout", files[1]],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*files)
    return context


def test_an_agent_reaches_only_its_listed_addresses_and_keeps_each_key_to_one(tmp_path, certificate):
    def echoes_the_key(request):
        yield from (401, json.dumps({"error": f"{request['authorization']} is not valid"}))

    (tmp_path / "key").write_text(KEY + "\n")
    with (
        Fleet(tmp_path / "home") as fleet,
        ScriptedServer(tls=certificate) as keyed,
        ScriptedServer(echoes_the_key) as echoing,
        ScriptedServer() as open_to_all,
        ScriptedServer() as unlisted,
    ):
        assert "--allow endpoints" in fleet.cli("run", "llm-serve", f"url={keyed.url}", status=2).stderr
        misnamed = keyed.address.replace("127.0.0.1", "localhost")
        options = [
            f"--endpoint={each}" for each in (keyed.address, echoing.address, open_to_all.address, misnamed)
        ]
        fleet.env["SSL_CERT_FILE"] = str(tmp_path / "certificate.pem")
        fleet.cli("up", "--allow", "endpoints", *options)
        fleet.cli("up", *(f"--endpoint-key={each.address}=key" for each in (keyed, echoing)), cwd=tmp_path)

        def run(url, **more):
            return fleet.run("llm-serve", f"url={url}", *SMALL, **more)

        assert value(run(keyed.url), "error_rate") == value(run(open_to_all.url), "error_rate") == 0
        assert {request["authorization"] for request in keyed.requests} == {f"Bearer {KEY}"}
        assert {request["authorization"] for request in open_to_all.requests} == {None}
        assert "TLS failed" in run(f"https://{misnamed}", status=1)["message"]
        assert "Bearer [the API key] is not valid" in run(echoing.url, status=1)["message"]
        assert f"--endpoint {unlisted.address}" in run(unlisted.url)["message"]
        assert not unlisted.probes
        assert "--allow commands" in fleet.run("llm-serve", *SERVER)["message"]

        dump = subprocess.run(
            ["pg_dump", fleet.json("status")["database_url"]], capture_output=True, check=True
        ).stdout
        assert KEY.encode() not in dump
        assert KEY.encode().hex().encode() not in dump
        assert not [
            file for file in fleet.home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
        ]


def test_a_built_in_model_batches_its_queue(fleet):
    model = (
        "resnet50-infer",
        "size=64",
        "batch=4",
        "mode=eager",
        "threads=1",
        "--on",
        "name=one",
        "--duration",
        "1s",
    )
    flood = fleet.run(*model, "rate=100000", "requests=41", "--within", "latency_p90<1us")
    assert value(flood, "mean_batch") > 3
    assert flood["metrics"]["throughput"]["unit"] == "images/s"
    assert value(flood, "throughput") == pytest.approx(value(flood, "request_rate"))
    assert value(flood, "goodput") == 0
    assert "limits-missed" in flood["flags"]
