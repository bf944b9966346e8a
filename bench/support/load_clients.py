"""Regatta's load generator, vLLM's and GuideLLM's, each asked for the same load.

Each returns `throughput` in tokens a second, and percentiles such as `ttft_p99` in seconds.
"""

import json
import math
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .stack import BIN, output_of

VLLM = "vllm==0.36.0"
PERCENTS = (50, 99)
Figures = dict[str, float]


@dataclass
class Load:
    """An open loop with evenly spaced requests if it has a rate, and otherwise a closed one."""

    url: str
    model: str
    requests: int
    prompt: int
    output: int
    rate: float | None = None
    concurrency: int | None = None
    seed: int = 0


def regatta_command(load: Load) -> list[str]:
    kind = [f"rate={load.rate}", "arrivals=constant"] if load.rate else [f"concurrency={load.concurrency}"]
    sizes = [f"{name}={getattr(load, name)}" for name in ("url", "model", "requests", "prompt", "output")]
    return [str(BIN / "regatta-loadgen"), *sizes, *kind]


def read_events(text: str) -> Figures:
    figures: Figures = {}
    for event in map(json.loads, text.splitlines()):
        for name, distribution in event.get("distributions", {}).items():
            samples = sorted(distribution["samples"])
            figures |= {f"{name}_p{p}": samples[math.ceil(len(samples) * p / 100) - 1] for p in PERCENTS}
        if "load" in event:
            figures |= {
                name: each.get("value", 0) for name, each in event["load"]["result"]["metrics"].items()
            }
    return figures


class Clients:
    """`launcher` goes before each client's command, as `taskset` does."""

    def __init__(self, cache: Path, tokenizer: Path, launcher: list[str]) -> None:
        self.tokenizer, self.launcher = tokenizer, launcher
        self.vllm_source = cache / VLLM
        if not self.vllm_source.exists():
            self.fetch_vllm()

    def fetch_vllm(self) -> None:
        """Only its Python files, which are all that its client needs."""
        with tempfile.TemporaryDirectory() as downloads:
            output_of(
                sys.executable,
                "-m",
                "pip",
                "download",
                "--no-deps",
                "--only-binary=:all:",
                "-d",
                downloads,
                VLLM,
            )
            with zipfile.ZipFile(next(Path(downloads).iterdir())) as wheel:
                wheel.extractall(
                    self.vllm_source, [name for name in wheel.namelist() if name.endswith(".py")]
                )

    def regatta(self, load: Load) -> Figures:
        return read_events(output_of(*self.launcher, *regatta_command(load)))

    def vllm(self, load: Load) -> Figures:
        """What `vllm bench serve` calls."""
        program = (
            "from vllm.benchmarks.serve import FlexibleArgumentParser, add_cli_args, main;"
            "parser = FlexibleArgumentParser(); add_cli_args(parser); main(parser.parse_args())"
        )
        kind = (
            [f"--request-rate={load.rate}", "--burstiness=inf"]
            if load.rate
            else [f"--max-concurrency={load.concurrency}"]
        )
        with tempfile.TemporaryDirectory() as folder:
            output_of(
                *("env", f"PYTHONPATH={self.vllm_source}", "VLLM_NO_USAGE_STATS=1", *self.launcher),
                *(
                    sys.executable,
                    "-c",
                    program,
                    *kind,
                    f"--seed={load.seed}",
                    f"--num-prompts={load.requests}",
                ),
                *(f"--base-url={load.url}", f"--model={load.model}", f"--tokenizer={self.tokenizer}"),
                *(
                    "--dataset-name=random",
                    f"--random-input-len={load.prompt}",
                    f"--random-output-len={load.output}",
                ),
                *("--ignore-eos", "--disable-tqdm", f"--num-warmups={load.concurrency or 3}"),
                *("--percentile-metrics=ttft,tpot,itl,e2el", "--metric-percentiles=50,99"),
                *("--save-result", f"--result-dir={folder}", "--result-filename=result.json"),
            )
            result = json.loads(Path(folder, "result.json").read_text())
        names = {"ttft": "ttft", "tpot": "tpot", "itl": "itl", "latency": "e2el"}
        return {
            "throughput": result["output_throughput"],
            "request_rate": result["request_throughput"],
            "error_rate": result["failed"] / load.requests,
            "prompt_tokens": result["total_input_tokens"] / load.requests,
            **{
                f"{ours}_p{p}": result[f"p{p}_{theirs}_ms"] / 1e3
                for ours, theirs in names.items()
                for p in PERCENTS
            },
        }

    def guidellm(self, load: Load) -> Figures:
        """Only for an open loop. Its ITL is the others' time per token, and it has no gaps between chunks."""
        with tempfile.TemporaryDirectory() as folder:
            backend = f"kind=openai_http,target={load.url},model={load.model},request_format=/v1/completions"
            output_of(
                *("env", "GUIDELLM__MAX_WORKER_PROCESSES=1", *self.launcher),
                *("guidellm", "run", "--disable-console", f"--backend={backend}"),
                f"--profile=kind=constant,rate={load.rate}",
                f"--constraint=kind=max_requests,count={load.requests}",
                f"--data=kind=synthetic_text,prompt_tokens={load.prompt},output_tokens={load.output}",
                f"--tokenizer=kind=huggingface_auto,model={self.tokenizer}",
                f"--output=kind=json,path={folder}/result.json",
            )
            metrics = json.loads(Path(folder, "result.json").read_text())["benchmarks"][0]["metrics"]
        names = {
            "ttft": "time_to_first_token_ms",
            "tpot": "inter_token_latency_ms",
            "latency": "request_latency",
        }
        return {
            "request_rate": metrics["requests_per_second"]["successful"]["mean"],
            "error_rate": 1 - metrics["request_totals"]["successful"] / load.requests,
            **{
                f"{ours}_p{p}": metrics[theirs]["successful"]["percentiles"][f"p{p}"]
                / (1e3 if "_ms" in theirs else 1)
                for ours, theirs in names.items()
                for p in PERCENTS
            },
        }
