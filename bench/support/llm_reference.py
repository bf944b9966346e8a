"""A language model as a user of transformers would run it, taking turns as `regatta-runner --turns` does.

Usage: llm_reference.py generate|train|train-compiled CONFIG DEVICE DTYPE TOKENS OUTPUT

CONFIG is the model's configuration as JSON. Each turn reports the tokens a second that it reached.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

torch: Any = import_module("torch")
transformers: Any = import_module("transformers")


def now(device: str) -> float:
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def generating(model: Any, ids: Any, output: int) -> Callable[[], float]:
    """The prompt is read once, and each turn generates from its cache, so only decoding is timed."""
    with torch.no_grad():
        cache = model.eval()(ids[:, :-1], logits_to_keep=1).past_key_values

    def turn() -> float:
        cache.crop(ids.size(1) - 1)
        start = now(ids.device.type)
        lengths = {"min_new_tokens": output, "max_new_tokens": output}
        model.generate(
            ids, attention_mask=torch.ones_like(ids), past_key_values=cache, do_sample=False, **lengths
        )
        return output / (now(ids.device.type) - start)

    return turn


def training(model: Any, ids: Any, dtype: Any) -> Callable[[], float]:
    """With the optimiser that Hugging Face's Trainer takes by default."""
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5, fused=True)
    device = ids.device.type
    steps = 1 if device == "cpu" else 5

    def turn() -> float:
        start = now(device)
        for _ in range(steps):
            with torch.autocast(device, dtype, enabled=dtype != torch.float32):
                loss = model(ids, labels=ids, use_cache=False).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return steps * int(ids.numel()) / (now(device) - start)

    return turn


def main(work: str, settings: str, device: str, dtype_name: str, tokens: str, output: str) -> None:
    transformers.logging.set_verbosity_error()
    config = transformers.LlamaConfig(**json.loads(settings))
    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[dtype_name]
    with torch.device(device):
        stored = dtype if work == "generate" else torch.float32
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=stored)
        ids = torch.randint(config.vocab_size, (1, int(tokens)))
    if work == "generate":
        turn = generating(model, ids, int(output))
    else:
        turn = training(torch.compile(model) if work == "train-compiled" else model, ids, dtype)
    for _ in range(1 if work == "generate" else 2):
        turn()
    print(json.dumps({"awaits_turn": True}), flush=True)
    while sys.stdin.read(1) == "t":
        print(json.dumps({"rate": turn()}), flush=True)


main(*sys.argv[1:])
