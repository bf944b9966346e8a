"""Language models against llama.cpp and transformers, and against the device's own measured rates.

The sides take turns on the same threads. A ratio is the median over the rounds, with a 95% interval.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

from support.llama_cpp import LlamaCpp
from support.sides import Side
from support.stack import BIN, median_interval

PROMPT, OUTPUT = 512, 128
KINDS = {"none": "BF16", "int8": "Q8_0", "int4": "Q4_0"}
CHECKPOINTS = {"smollm2-135m": "HuggingFaceTB/SmolLM2-135M", "smollm2-360m": "HuggingFaceTB/SmolLM2-360M"}
SETTINGS = [
    *("num_hidden_layers", "hidden_size", "num_attention_heads", "num_key_value_heads", "intermediate_size"),
    *("vocab_size", "tie_word_embeddings"),
]
SHAPES = {
    "smollm2-135m": (30, 576, 9, 3, 1536, 49152, True),
    "smollm2-360m": (32, 960, 15, 5, 2560, 49152, True),
    "llama-3.2-1b": (16, 2048, 32, 8, 8192, 128256, True),
    "llama-3.1-8b": (32, 4096, 32, 8, 14336, 128256, False),
}
REFERENCE = Path(__file__).parent / "support" / "llm_reference.py"
Figures = dict[str, float]


class Rounds:
    """Each side's figures in each round. The order of the sides is reversed from one round to the next."""

    def __init__(self, sides: dict[str, Callable[[], Figures]], rounds: int) -> None:
        self.figures: dict[str, list[float]] = {}
        order = list(sides.items())
        for _ in range(rounds):
            for side, measure in order:
                for name, value in measure().items():
                    self.figures.setdefault(f"{side} {name}", []).append(value)
            order.reverse()

    def median(self, name: str) -> float:
        return statistics.median(self.figures[name])

    def report(self, label: str, ours: str, theirs: str, target: float | None = None) -> None:
        ratios = [a / b for a, b in zip(self.figures[ours], self.figures[theirs], strict=True)]
        median, low, high = median_interval(ratios)
        verdict = f", target {target}: {'met' if median >= target else 'missed'}" if target else ""
        both = f"{self.median(ours):.4g} over {self.median(theirs):.4g}"
        print(f"  {label}: {median:.2f} ({low:.2f} to {high:.2f}), from {both}{verdict}", flush=True)


class Benchmark:
    def __init__(self, model: str, options: argparse.Namespace) -> None:
        self.model, self.options = model, options
        self.on_cpu = options.device == "cpu"
        self.threads = len(os.sched_getaffinity(0))
        self.environment: dict[str, str] = {}

    def regatta(self, *arguments: str) -> Figures:
        """One run's metrics, with its `throughput` and its process's peak resident memory as `resident`."""
        shared = [f"device={self.options.device}", f"threads={self.threads}", f"--cache={self.options.cache}"]
        command = [self.options.runner, *(["run", *arguments, *shared] if arguments else ["describe"])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            events = [json.loads(line) for line in process.stdout or ()]
            figures = {"resident": 1024.0 * os.wait4(process.pid, 0)[2].ru_maxrss}
        for event in events:
            if "failure" in event:
                raise ChildProcessError(event["failure"])
            self.environment |= event.get("environment", {})
            figures |= {name: metric["value"] for name, metric in event.get("metrics", {}).items()}
            if steps := event.get("steps"):
                work, seconds = (sum(steps[name][steps["warmup"] :]) for name in ("work", "seconds"))
                figures["throughput"] = work / seconds
        return figures

    def generate(self, quant: str, *more: str) -> Figures:
        """On a CPU it takes the fewest requests, which is three. A GPU needs longer for its trials."""
        real = self.model in CHECKPOINTS and self.on_cpu
        source = f"weights={self.checkpoint()}" if real else f"model={self.model}"
        point = (source, f"prompt={PROMPT}", f"output={OUTPUT}", f"quant={quant}")
        return self.regatta("llm-infer", *point, *more, f"--seconds={1 if self.on_cpu else 10}")

    def gemm(self, dtype: str) -> Figures:
        return self.regatta("gemm", f"n={2048 if self.on_cpu else 8192}", f"dtype={dtype}", "--seconds=1")

    def checkpoint(self) -> Path:
        hub: Any = import_module("huggingface_hub")
        files = ["*.json", "merges.txt", "model.safetensors"]
        folder: Path = self.options.cache / self.model
        if not (folder / "model.safetensors").exists():
            hub.snapshot_download(CHECKPOINTS[self.model], allow_patterns=files, local_dir=folder)
        return folder

    def script(self, cleanup: ExitStack, work: str, dtype: str, tokens: int) -> Callable[[], Figures]:
        """It stays resident, and is stopped between its turns."""
        config = json.dumps(dict(zip(SETTINGS, SHAPES[self.model], strict=True)))
        side = Side(
            cleanup, sys.executable, REFERENCE, work, config, self.options.device, dtype, tokens, OUTPUT
        )
        side.await_turn()

        def turn() -> Figures:
            side.tell("t")
            rate = side.read("rate")
            side.signal(signal.SIGSTOP)
            return {"throughput": rate}

        return turn

    def peer(self, quant: str) -> tuple[LlamaCpp, Path]:
        llama = LlamaCpp(self.options.cache, self.threads)
        return llama, llama.weights(self.model, self.checkpoint(), KINDS[quant])

    def llama_bench(self, quant: str) -> Figures:
        llama, weights = self.peer(quant)
        return {
            "prefill": llama.rate(weights, PROMPT, 0, 0),
            "decode": llama.rate(weights, 0, OUTPUT, PROMPT),
        }

    def speed(self) -> None:
        quants = list(KINDS) if self.on_cpu else ["none"]
        self.generate("none")  # It tells which precision the products have.
        with ExitStack() as cleanup:
            sides: dict[str, Callable[[], Figures]] = {
                "generate": self.script(cleanup, "generate", "bf16", PROMPT),
                "gemm": partial(self.gemm, self.environment.get("products", "bf16")),
                "read": partial(self.regatta, "bandwidth", "op=read", "mib=1024", "--seconds=1"),
            }
            for quant in quants:
                sides[quant] = partial(self.generate, quant)
                if self.on_cpu:
                    sides[KINDS[quant]] = partial(self.llama_bench, quant)
            rounds = Rounds(sides, self.options.rounds)
        rounds.report("decode against generate", "none throughput", "generate throughput", 3)
        rounds.report("decode's share of bandwidth", "none read_rate", "read throughput", 0.7)
        rounds.report(
            "prefill's share of gemm", "none flops", "gemm throughput", 0.8 if self.on_cpu else 0.75
        )
        for quant in quants:
            if self.on_cpu:
                kind, whole = KINDS[quant], quant == "none"
                rounds.report(
                    f"decode against {kind}", f"{quant} throughput", f"{kind} decode", 1.1 if whole else 1
                )
                rounds.report(f"prefill against {kind}", f"{quant} prefill_throughput", f"{kind} prefill", 1)
            held = rounds.median(f"{quant} weight_memory") + rounds.median(f"{quant} cache_memory")
            if self.on_cpu:
                used = rounds.median(f"{quant} resident") - self.regatta()["resident"]
            else:
                used = rounds.median(f"{quant} peak_allocated_memory")
            print(
                f"  memory with quant={quant}: {used / held:.2f} of {held / 1e6:.0f} MB, target 1.25 at most"
            )

    def perplexity(self) -> None:
        """On Python's own language reference, which every installation has."""
        text = self.options.cache / "text.txt"
        text.write_text("\n\n".join(topics.values()))
        for quant, kind in KINDS.items():
            llama, weights = self.peer(quant)
            ours, theirs = self.generate(quant, f"data={text}")["perplexity"], llama.perplexity(weights, text)
            ratio = f"{ours / theirs:.3f}, from {ours:.3f} over {theirs:.3f}"
            print(f"  perplexity against {kind}: {ratio}, target 1.02 at most", flush=True)

    def training(self) -> None:
        dtype, length = ("fp32", 512) if self.on_cpu else ("bf16", 2048)
        point = (f"model={self.model}", f"length={length}", f"dtype={dtype}")
        way = ["--tuned-as=fused", "--seconds=1"] if self.on_cpu else ["--seconds=10"]
        with ExitStack() as cleanup:
            sides: dict[str, Callable[[], Figures]] = {
                "script": self.script(cleanup, "train" if self.on_cpu else "train-compiled", dtype, length),
                "ours": partial(self.regatta, "llm-train", *point, *way),
                "gemm": partial(self.gemm, dtype),
            }
            rounds = Rounds(sides, self.options.rounds)
        peer, target = ("transformers", 1.2) if self.on_cpu else ("torch.compile", 1)
        rounds.report(f"training against {peer}", "ours throughput", "script throughput", target)
        rounds.report("training's share of gemm", "ours flops", "gemm throughput")


def main() -> None:
    parts = ["speed", "perplexity", "training"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--model", nargs="+", choices=SHAPES)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--runner", type=Path, default=BIN / "regatta-runner", help="for this Python's PyTorch"
    )
    parser.add_argument("--cache", type=Path, default=Path(sys.prefix, "share", "regatta-llm"))
    options = parser.parse_args()
    if options.rounds < 6:
        parser.error("an interval needs six rounds or more")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that no side is left behind, stopped.
    options.cache.mkdir(parents=True, exist_ok=True)
    for part in options.only:
        # Training all of 8B parameters needs 128 GB, so one GPU trains the 1B shape.
        on_cuda = {"speed": ["llama-3.1-8b"], "perplexity": [], "training": ["llama-3.2-1b"]}[part]
        for model in options.model or (CHECKPOINTS if options.device == "cpu" else on_cuda):
            print(f"{model}, {part}", flush=True)
            getattr(Benchmark(model, options), part)()


if __name__ == "__main__":
    main()
