"""The workloads as a PyTorch user would write them, taking turns as `regatta-runner --turns` does.

Usage: reference.py WORKLOAD DEVICE DTYPE SIZE SETTINGS

It builds the model, and waits for a letter on standard input before it warms up.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

torch: Any = import_module("torch")
TOKENS = 128
TURN_SECONDS = 0.03


def report(**event: object) -> None:
    print(json.dumps(event), flush=True)


def await_letter() -> str:
    report(awaits_turn=True)
    return sys.stdin.read(1)


def mnist_network() -> Any:
    nn = torch.nn
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(1600, 128), nn.ReLU(), nn.Linear(128, 10)),
    )


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model(ids)[0]


def model_and_input(workload: str, batch: int, attention: str) -> tuple[Any, Any]:
    library = "torchvision" if workload.startswith("resnet50") else "transformers"
    plain = import_module("plain_models")
    is_plain = workload == "mnist-train" or not find_spec(library)
    report(environment={"model": "torch.nn" if is_plain else library})
    if workload == "mnist-train":
        return mnist_network(), torch.rand(batch, 1, 28, 28)
    if workload.startswith("resnet50"):
        models = plain if is_plain else import_module("torchvision.models")
        return models.resnet50(), torch.randn(batch, 3, 224, 224)
    ids = torch.randint(plain.VOCABULARY, (batch, TOKENS))
    if is_plain:
        return plain.Bert(classifies=workload == "bert-finetune"), ids
    transformers = import_module("transformers")
    config = transformers.BertConfig(attn_implementation=attention)
    if workload == "bert-finetune":
        model = transformers.BertForSequenceClassification(config)
    else:
        model = transformers.BertModel(config, add_pooling_layer=False)
    return FirstOutput(model), ids


def compiled(model: Any, inputs: Any) -> Any:
    return torch.compile(model, mode="reduce-overhead" if inputs.is_cuda else None)  # With CUDA graphs.


def inference(model: Any, inputs: Any, precision: Any, settings: str) -> Callable[[], object]:
    torch.set_grad_enabled(False)
    model.eval()
    if settings == "frozen":
        torch._C._jit_set_autocast_mode(False)  # The trace has the casts.
        with precision(cache_enabled=False):
            frozen = torch.jit.freeze(torch.jit.trace(model, inputs, check_trace=False))
        return lambda: frozen(inputs)
    if settings == "compiled":
        import_module("torch._inductor.config").__setattr__("freezing", True)
        model = compiled(model, inputs)
    return lambda: precision()(model)(inputs)


def training(workload: str, model: Any, inputs: Any, precision: Any, settings: str) -> Callable[[], object]:
    fused = {} if settings == "stock" else {"fused": True}
    if workload == "resnet50-train":
        optimizer = torch.optim.SGD(model.parameters(), 1e-4, momentum=0.9, weight_decay=1e-4, **fused)
    elif workload == "bert-finetune":
        optimizer = torch.optim.AdamW(model.parameters(), 5e-7, **fused)
    else:
        optimizer = torch.optim.Adam(model.parameters(), **fused)
    if settings == "compiled":
        model = compiled(model, inputs)

    def step() -> None:
        optimizer.zero_grad()
        with precision():
            logits = model(inputs)
            # New labels each time, or it would learn them by heart and go on with denormal gradients.
            labels = torch.randint(logits.size(1), logits.shape[:1], device=logits.device)
            loss = torch.nn.functional.cross_entropy(logits, labels)
        loss.backward()
        optimizer.step()

    return step


def product(device: str, dtype: str, side: int) -> Callable[[], object]:
    kind = torch.bfloat16 if dtype == "bf16" else torch.float32
    a, b, out = (torch.randn(side, side).to(device, kind) for _ in range(3))
    await_letter()
    return lambda: torch.mm(a, b, out=out)


def make_step(workload: str, device: str, dtype: str, batch: int, settings: str) -> Callable[[], object]:
    def precision(**options: bool) -> Any:
        return torch.autocast(device, torch.bfloat16, enabled=dtype == "bf16", **options)

    if workload == "gemm":
        return product(device, dtype, batch)
    best = settings != "stock"
    torch.backends.cudnn.allow_tf32 = False  # Or fp32 would not be.
    torch.backends.cudnn.benchmark = best
    # The fused attention that transformers takes by default is very slow in bf16 without MKL.
    attention = "eager" if best and (device, dtype) == ("cpu", "bf16") else "sdpa"
    model, inputs = (each.to(device) for each in model_and_input(workload, batch, attention))
    if best and inputs.dim() == 4 and (device, dtype) != ("cuda", "fp32"):
        model, inputs = (each.to(memory_format=torch.channels_last) for each in (model, inputs))
    await_letter()
    if workload.endswith("infer"):
        return inference(model, inputs, precision, settings)
    return training(workload, model, inputs, precision, settings)


def main(workload: str, device: str, dtype: str, batch: str, settings: str) -> None:
    step = make_step(workload, device, dtype, int(batch), settings)
    synchronize = torch.get_device_module(device).synchronize

    def timed(steps: int = 1) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            step()
        synchronize()
        return time.perf_counter() - start

    shortest = min(timed() for _ in range(4))
    # A GPU is awaited once for a window of steps, which is as long as the runner's.
    window = 1 if device == "cpu" else math.ceil(min(max(16 * shortest, 0.2), 1) / (timed(16) / 16))
    seconds: list[float] = []
    while await_letter() == "t":
        if shortest < 0.1:  # It starts cold.
            timed()
        turn = [timed(window)]
        while sum(turn) < TURN_SECONDS:
            turn.append(timed(window))
        seconds += turn
    report(steps={"warmup": 1, "seconds": [shortest, *seconds], "work": [1] + [window] * len(seconds)})


if __name__ == "__main__":
    main(*sys.argv[1:])
