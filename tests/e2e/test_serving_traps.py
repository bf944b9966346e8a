"""The ways in which load tools give wrong numbers, against a server whose replies are known.

No test depends on this machine's speed: times are held only to bounds that the script guarantees.
"""

import itertools
import json
import signal
import socket
import subprocess
import sys
import threading

import pytest
import scripted_server
from fleet import BIN, Fleet, free_address, value, wait_for
from scripted_server import ScriptedServer, ending, event, one_at_a_time, plain, token

FEW = ("prompt=32", "output=5", "requests=4", "warmup=0")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("endpoints"), allow="endpoints") as made:
        yield made


def measure(fleet, script, *arguments, **options):
    with ScriptedServer(script) as server:
        return fleet.run("llm-serve", f"url={server.url}", *arguments, **options)


def test_no_two_prompts_begin_alike_even_in_warm_ups_and_repeats(fleet):
    with ScriptedServer() as server:
        arguments = (
            "prompt=40",
            "prompt_max=60",
            "output=3",
            "requests=10",
            "concurrency=1,2",
            "--repeat",
            2,
        )
        runs = fleet.json("run", "llm-serve", f"url={server.url}", *arguments)["runs"]
    prompts = [request["prompt"].split() for request in server.requests]
    assert len({tuple(words[:16]) for words in prompts}) == len(prompts) == 4 * 13
    assert {len(words) + 1 for words in prompts} < set(range(40, 61))
    assert len({value(run, "prompt_tokens") for run in runs}) == 1, "every run has the same lengths"
    first = server.requests[0]
    assert (first["path"], first["model"], first["ignore_eos"]) == ("/v1/completions", "scripted", True)
    assert first["stream_options"] == {"include_usage": True}


def test_a_seed_gives_the_same_prompts_and_a_prefix_is_shared(fleet):
    with ScriptedServer() as server:
        fleet.cli("run", "llm-serve", f"url={server.url}", *FEW, "seed=7", "shared_prefix=20", "--repeat", 2)
    prompts = [request["prompt"].split() for request in server.requests]
    assert prompts[:4] == prompts[4:]
    assert len({tuple(words[:20]) for words in prompts}) == 1
    assert len({tuple(words[20:]) for words in prompts}) == 4


@pytest.mark.parametrize(("prefix", "flagged"), [((), True), (("shared_prefix=480",), False)])
def test_cache_hits_are_flagged_unless_they_were_asked_for(fleet, prefix, flagged):
    def cached(request):
        yield token() + ending(request, prompt_tokens_details={"cached_tokens": 480})

    run = measure(fleet, cached, "output=1", "requests=4", *prefix)
    assert value(run, "cached_share") == 480 / 512
    assert ("prefix-cached" in run["flags"]) == flagged


def test_waiting_in_the_client_counts(fleet):
    def slow(request):
        yield 0.5
        yield token() + ending(request)

    load = ("rate=10", "arrivals=constant", "concurrency=1", "requests=8", "warmup=0", "output=1")
    latency = measure(fleet, slow, *load)["distributions"]["latency"]
    assert latency["mean"] >= 1.9
    assert latency["max"] >= 3.3


def test_tokens_are_counted_by_the_server_and_not_by_chunks(fleet):
    def three_chunks(request):
        yield from (token(), 0.02, token(), 0.06, token(" a b c"), ending(request))

    run = measure(fleet, three_chunks, *FEW)
    assert value(run, "output_tokens") == 5
    assert value(run, "throughput") == pytest.approx(5 * value(run, "request_rate"))
    assert run["distributions"]["itl"]["count"] == 4 * 2


def test_without_usage_there_is_no_count_and_no_limit_on_it(fleet):
    def uncounted(_):
        yield from (token(), 0.01, token(finish_reason="length"))

    with ScriptedServer(uncounted, scripts_probes=True) as server:
        run = fleet.run("llm-serve", f"url={server.url}", *FEW)
        limited = fleet.run("llm-serve", f"url={server.url}", *FEW, "--within", "tpot_p50<1s", status=1)
    assert "no-usage" in run["flags"]
    assert not {"throughput", "token_throughput", "tpot_p50"} & set(run["metrics"])
    assert {"ttft_p50", "request_rate"} <= set(run["metrics"])
    assert "cannot be judged" in limited["message"]


def test_a_model_that_stops_early_is_counted_and_flagged(fleet):
    def stops(request):
        yield from (token(), 0.01, token(), ending(request, tokens=7, finish_reason="stop"))

    run = measure(fleet, stops, "output=128", "requests=3")
    assert value(run, "output_tokens") == 7
    assert "7 tokens and not 128" in run["flag_details"]["short-output"]["detail"]
    assert "short-output" not in measure(fleet, stops, "output=128", "requests=3", "ignore_eos=no")["flags"]


BAD_REPLIES = {
    "errors_stream": lambda: [token(), token(), event(error={"message": "engine died"}), "data: [DONE]\n\n"],
    "errors_truncated": lambda: [token(), token()],
    "errors_malformed": lambda: [token(), "data: {\x1b[31m\n\n"],
    "errors_overload": lambda: [429, '{"error": "slow down"}'],
    "errors_http": lambda: [307],
    "errors_too_large": lambda: itertools.repeat(token() * 100),
    "errors_timeout": lambda: itertools.cycle([": ping\n\n", 0.1]),
}


@pytest.mark.parametrize("kind", BAD_REPLIES)
def test_a_bad_reply_fails_its_request_and_is_in_no_latency(fleet, kind):
    is_bad = iter([False, True, False, False])
    timeout = ["request_timeout=3s"] * (kind == "errors_timeout")
    with ScriptedServer(
        lambda request: iter(BAD_REPLIES[kind]()) if next(is_bad) else plain(request)
    ) as server:
        run = fleet.run("llm-serve", f"url={server.url}", *FEW, *timeout, "--within", "latency_p50<1min")
    assert {name: value(run, name) for name in run["metrics"] if name.startswith("errors_")} == {kind: 1}
    assert value(run, "error_rate") == 0.25
    assert run["distributions"]["latency"]["count"] == run["distributions"]["ttft"]["count"] == 3
    assert {"request-errors", "limits-missed"} <= set(run["flags"])
    assert "\x1b" not in run["flag_details"]["request-errors"]["detail"]
    assert {request["path"] for request in server.requests} == {"/v1/completions"}, "it follows no redirect"


def test_a_run_without_a_single_success_fails_with_the_cause(fleet):
    run = measure(fleet, lambda _: iter([400, '{"error": {"message": "prompt too long"}}']), *FEW, status=1)
    assert run["message"] == "every request failed: 4 × HTTP 400: prompt too long"


def test_a_running_server_that_dies_fails_the_run(fleet):
    address = free_address()
    command = [sys.executable, scripted_server.__file__, address.split(":")[1], "0", "8"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", int(command[2]))) == 0)
            run = fleet.run("llm-serve", f"url=http://{address}", "output=3", "requests=10", status=1)
        finally:
            server.kill()
    assert run["message"].startswith("the server stopped answering at concurrency=1")


def test_every_stream_is_open_at_once(fleet):
    everyone = threading.Barrier(256, timeout=60)

    def waits_for_the_rest(request):
        everyone.wait()
        yield from plain(request)

    run = measure(fleet, waits_for_the_rest, "concurrency=256", "requests=256", "warmup=0", "output=3")
    assert value(run, "error_rate") == 0


def test_a_stalled_client_is_flagged_and_its_late_sends_count():
    with ScriptedServer() as server:
        command = [
            BIN / "regatta-loadgen",
            f"url={server.url}",
            "rate=50",
            "requests=100",
            "warmup=0",
            "output=3",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env={}) as client:
            wait_for(lambda: server.requests)
            client.send_signal(signal.SIGSTOP)
            threading.Timer(0.3, client.send_signal, [signal.SIGCONT]).start()
            events = [json.loads(line) for line in client.stdout]
    (load,) = [each["load"] for each in events if "load" in each]
    assert "client-bound" in [flag["name"] for flag in load["result"]["flags"]]
    (ttft,) = [each["distributions"]["ttft"] for each in events if "ttft" in each.get("distributions", {})]
    assert max(ttft["samples"]) > 0.15


def test_a_percentile_needs_enough_requests(fleet):
    metrics = measure(fleet, plain, "output=3", "requests=99", "concurrency=4")["metrics"]
    assert "ttft_p90" in metrics
    assert "ttft_p99" not in metrics
    refused = fleet.cli(
        "run", "llm-serve", "url=http://localhost:1", "requests=99", "--within", "ttft_p99<1s", status=2
    )
    assert "needs requests=100 or more" in refused.stderr


def test_a_rate_that_the_server_cannot_hold_misses_even_a_loose_limit(fleet):
    load = ("rate=200", "requests=40", "output=1", "--within", "ttft_p90<1min")
    run = measure(fleet, one_at_a_time(0.05), *load)
    assert "overloaded" in run["flags"]
    assert run["loads"][0]["within_limits"] is False
    assert value(run, "request_rate") <= 20
