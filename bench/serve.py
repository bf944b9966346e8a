"""`llm-serve` against a server with known delays, and against vLLM's and GuideLLM's clients.

The scripted server has one core, and the client another. It needs Linux.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from support.gguf_file import write_gguf
from support.load_clients import Clients, Figures, Load, read_events, regatta_command
from support.stack import BUILD, free_port, median_interval, wait_for

FIRST_TOKEN, GAP, OUTPUT = 0.1, 0.01, 100
RIGHT = {"ttft": FIRST_TOKEN, "tpot": GAP, "itl": GAP, "latency": FIRST_TOKEN + (OUTPUT - 1) * GAP}
CHUNK_RATES = [1_000, 2_000, 5_000, 10_000, 20_000, 35_000, 50_000, 70_000, 100_000, 140_000, 200_000]
# The first is the target. The last is loose enough for the Python clients to keep it at some rate.
BOUNDS = {"1 ms at p50 and p99": (99, 1e-3), "1 ms at p50": (50, 1e-3), "5 ms at p50": (50, 5e-3)}
SECONDS, TRIES, STREAMS = 6, 3, 10_000
CLIENT_CORE, SERVER_CORE = map(str, sorted(os.sched_getaffinity(0))[:2])
CACHE = Path(sys.prefix, "share", "regatta-serve")


@contextmanager
def server(*command: object) -> Iterator[str]:
    """Yields its url once it answers. `{port}` in the command is its port."""
    port = free_port()
    words = [str(word).replace("{port}", str(port)) for word in command]

    def answers() -> bool:
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
        return False

    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(answers)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def scripted(first_token: float = FIRST_TOKEN) -> tuple[object, ...]:
    return ("taskset", "-c", SERVER_CORE, BUILD / "bench" / "scripted_server", "{port}", first_token, GAP)


def take_times(url: str) -> Figures:
    with urllib.request.urlopen(f"{url}/times") as response:
        return dict(json.load(response))


def errors_at(client: Callable[[Load], Figures], url: str, chunk_rate: int) -> Figures:
    """In seconds, for each of the client's percentiles, against the times that the server really kept."""
    rate = chunk_rate / OUTPUT
    take_times(url)
    figures = client(Load(url, "scripted", max(round(rate * SECONDS), 100), 128, OUTPUT, rate=rate))
    kept = take_times(url)
    # If either side fell behind, the load was not the one that it is named for.
    is_on_time = (
        abs(kept["latency_p50"] / RIGHT["latency"] - 1) < 0.01 and figures["request_rate"] > 0.75 * rate
    )
    if figures["error_rate"] > 0 or not is_on_time:
        return {"latency_p50": math.inf}
    return {name: figures[name] - kept[name] for name in kept if name in figures}


def is_accurate(errors: Figures, percent: int, seconds: float) -> bool:
    """Whether each error up to this percentile is within so many seconds, or 1%."""
    judged = {name: error for name, error in errors.items() if int(name[-2:]) <= percent}
    return all(abs(error) <= max(seconds, 0.01 * RIGHT[name[:-4]]) for name, error in judged.items())


def highest_rates(name: str, client: Callable[[Load], Figures], url: str) -> dict[str, int]:
    """The highest that keeps each of BOUNDS, or 0. Each error is the median of a rate's tries."""
    highest = dict.fromkeys(BOUNDS, 0)
    for chunk_rate in CHUNK_RATES:
        tries = [errors_at(client, url, chunk_rate) for _ in range(TRIES)]
        names = max(tries, key=len)
        errors = {each: statistics.median(one.get(each, math.inf) for one in tries) for each in names}
        shown = ", ".join(f"{each} {1e3 * error:+.2f}" for each, error in errors.items())
        print(f"  {name} at {chunk_rate} chunks/s, errors in ms: {shown}", flush=True)
        kept = [bound for bound, limits in BOUNDS.items() if is_accurate(errors, *limits)]
        if not kept:
            break
        highest |= dict.fromkeys(kept, chunk_rate)
    return highest


def chunks(checkpoint: Path, options: argparse.Namespace) -> None:
    clients = Clients(CACHE, checkpoint, ["taskset", "-c", CLIENT_CORE])
    with server(*scripted()) as url:
        rates = {name: highest_rates(name, getattr(clients, name), url) for name in options.clients}
    for name, highest in rates.items():
        print(f"  {name}, in chunks/s: {highest}")
    print("  under the first bound, the targets are 100000, and 10 times the better peer")


def streams(*_: object) -> None:
    """Every stream waits 5 s for its first token, so all of them are open at once."""
    with server(*scripted(first_token=5)) as url, tempfile.TemporaryFile("w+") as events:
        load = Load(url, "scripted", STREAMS, 512, 128, concurrency=STREAMS)
        with subprocess.Popen([*regatta_command(load), "warmup=0"], stdout=events) as client:
            wait_for(lambda: len(list(Path(f"/proc/{client.pid}/fd").iterdir())) > STREAMS, seconds=30)
            peaks = []
            with suppress(IndexError):  # A process that has ended has no such line.
                while True:
                    time.sleep(0.01)
                    status = Path(f"/proc/{client.pid}/status").read_text()
                    peaks.append(int(status.split("VmHWM:")[1].split()[0]) * 1024)
        events.seek(0)
        failed = read_events(events.read())["error_rate"]
    print(f"  {STREAMS} open streams: {peaks[-1] / 1e6:.0f} MB at the peak, target 200; {failed:.0%} failed")


def agreement(checkpoint: Path, options: argparse.Namespace) -> None:
    clients = Clients(CACHE, checkpoint, [])
    model = write_gguf(checkpoint, CACHE / "smollm2-135m.gguf")
    # With one thread, the server leaves the other core to the client.
    command = (
        "llama-server",
        "-m",
        model,
        "--port",
        "{port}",
        "-t",
        1,
        "-np",
        4,
        "-c",
        2048,
        "--cache-ram",
        0,
    )
    with server(*command) as url:
        for concurrency in (1, 4):
            pairs = []
            for number in range(options.rounds):
                load = Load(
                    url, "smollm2", 8, 32, 24, concurrency=concurrency, seed=100 * concurrency + number
                )
                order = ["regatta", "vllm"] if number % 2 == 0 else ["vllm", "regatta"]
                pairs.append({name: getattr(clients, name)(load) for name in order})
            for metric in ("throughput", "ttft_p50", "tpot_p50", "latency_p50", "prompt_tokens"):
                median, low, high = median_interval(
                    [each["regatta"][metric] / each["vllm"][metric] for each in pairs]
                )
                ours = statistics.median(each["regatta"][metric] for each in pairs)
                ratio = f"{median:.3f} ({low:.3f} to {high:.3f}) of vLLM's, at {ours:.4g}"
                print(f"  concurrency={concurrency} {metric}: {ratio}; target 0.95 to 1.05", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (chunks, streams, agreement)}
    names = ["regatta", "vllm", "guidellm"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--clients", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    if options.rounds < 6:
        parser.error("an interval needs six rounds or more")

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    CACHE.mkdir(parents=True, exist_ok=True)
    files = ["*.json", "merges.txt", "model.safetensors"]
    download = import_module("huggingface_hub").snapshot_download
    checkpoint = Path(download("HuggingFaceTB/SmolLM2-135M", allow_patterns=files))
    for name in options.only:
        print(name, flush=True)
        parts[name](checkpoint, options)


if __name__ == "__main__":
    main()
