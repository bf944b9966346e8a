"""Calls the runner's library from Python, for what C++ cannot reach alone.

That is devices that a Python package registers (xla, hpu, lazy), the process groups that torchrun sets up,
Inductor, CUDA graphs, whose C++ interface needs the CUDA toolkit, and the models and tokenizers that only
Python can read. The arguments are the library's path, and then regatta-runner's.
"""

import ctypes
import json
import os
import sys
import traceback
from collections.abc import Callable
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

AS_RANK = "--as-rank"
# The same words as in current_failure.cc.
OUT_OF_MEMORY = ("out of memory", "resource_exhausted", "invalid buffer size", "allocation failed for size")
# How Inductor says that the machine lacks what it needs.
CANNOT_COMPILE = (
    "no working c++ compiler",
    "cannot find a working triton",
    "too old to be supported by the triton",
)
Callback = ctypes.CFUNCTYPE(ctypes.c_int64)
Record = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.CFUNCTYPE(None, ctypes.c_void_p), ctypes.c_void_p)
Replay = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class Host(ctypes.Structure):
    """RegattaHost of entry.h."""

    _fields_ = (
        ("devices", ctypes.c_char_p),
        ("end_step", Callback),
        ("wait", Callback),
        ("compilations", Callback),
        ("record", Record),
        ("replay", Replay),
        ("device_group", ctypes.c_char_p),
        ("cpu_group", ctypes.c_char_p),
        ("local_rank", ctypes.c_int64),
        ("local_ranks", ctypes.c_int64),
    )


def report(**event: object) -> None:
    with Path(os.environ.get("REGATTA_EVENTS", "/dev/stdout")).open("a") as events:
        print(json.dumps(event), file=events)


def report_flag(name: str, detail: str, remedy: str) -> None:
    report(flag={"name": name, "detail": detail, "remedy": remedy})


def report_exception(error: Exception, reason: str = "error") -> None:
    traceback.print_exception(error)
    message = str(error).strip()
    if any(words in message.lower() for words in OUT_OF_MEMORY):
        reason = "out-of-memory"
    elif any(words in message.lower() for words in CANNOT_COMPILE):
        reason = "unsupported"
    report(failure={"reason": reason, "message": message[:1000]})


def callback(function: Callable[..., int | None], signature: Any = Callback) -> Any:
    """ctypes would print an exception and carry on, as if the device had done its work."""

    def guarded(*arguments: object) -> int:
        try:
            return function(*arguments) or 0
        except Exception as error:
            report_exception(error)
            return -1

    return signature(guarded)


class Backend:
    """A device that the runner drives itself."""

    def __init__(self, host: Host, settings: dict[str, str]) -> None:
        self.torch = import_module("torch")
        self.settings = settings
        mode = settings.get("mode", "tuned")
        # The parts of the runner's strategy, such as `compiled` and `graph`.
        self.strategy = (settings.get("--tuned-as", "") if mode == "tuned" else mode).split("+")
        self.steps: list[Callable[[], None]] = []
        self.prepare(host)

    def prepare(self, host: Host) -> None:
        """Registers the device, and gives the host its callbacks."""
        if "compiled" in self.strategy:
            self.offer_recording(host)

    def offer_recording(self, host: Host) -> None:
        def record(work: Callable[[int], None], argument: int) -> int:
            self.steps.append(self.capture(lambda: work(argument)))
            return len(self.steps) - 1

        host.record = callback(record, Record)
        host.replay = callback(lambda number: self.steps[number](), Replay)

    def capture(self, step: Callable[[], None]) -> Callable[[], None]:
        """Returns a faster function that does the same."""
        if "compiled" not in self.strategy:
            return step
        compiled: Callable[[], None] = import_module("regatta_compiler").compile_step(step)
        return compiled

    def join(self) -> None:
        """Makes the default process group."""
        self.torch.distributed.init_process_group("gloo")

    def conclude(self) -> None:
        """Reports what only the device's package knows."""


class Cuda(Backend):
    def prepare(self, host: Host) -> None:
        self.torch.cuda.set_device(host.local_rank)
        if self.settings.get("mode") == "compiled":
            self.strategy.append("graph")
        if "graph" in self.strategy or "compiled" in self.strategy:
            # Neither a capture nor the step that warms it up may be on the default stream.
            self.torch.cuda.set_stream(self.torch.cuda.Stream())
            self.offer_recording(host)

    def capture(self, step: Callable[[], None]) -> Callable[[], None]:
        step = super().capture(step)
        if "graph" not in self.strategy:
            return step
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=self.torch.cuda.current_stream()):
            step()

        # The graph reads tensors that the step owns, so the step must live as long.
        def replay(_: object = step) -> None:
            graph.replay()

        return replay

    def join(self) -> None:
        self.torch.distributed.init_process_group("nccl")


class Lazy(Backend):
    """PyTorch's own lazy tensors, which compute on the CPU and behave as XLA's do."""

    def prepare(self, host: Host) -> None:
        lazy, metrics = import_module("torch._lazy"), import_module("torch._lazy.metrics")
        import_module("torch._lazy.ts_backend").init()
        host.end_step = callback(lazy.mark_step)
        host.wait = callback(lazy.wait_device_ops)
        host.compilations = callback(lambda: metrics.counter_value("UncachedCompile"))


class Xla(Backend):
    def prepare(self, host: Host) -> None:
        self.xla, self.metrics = import_module("torch_xla"), import_module("torch_xla.debug.metrics")
        if self.settings.get("dtype", "fp32") == "fp32":
            # Or a TPU would multiply in bf16.
            import_module("torch_xla.backends").set_mat_mul_precision("highest")
        host.end_step = callback(self.xla.sync)
        host.wait = callback(import_module("torch_xla.core.xla_model").wait_device_ops)
        host.compilations = callback(lambda: self.metrics.counter_value("UncachedCompile"))

    def join(self) -> None:
        import_module("torch_xla.distributed.xla_backend")
        self.torch.distributed.init_process_group("xla", init_method="xla://")

    def conclude(self) -> None:
        hardware = import_module("torch_xla.runtime").device_type()
        report(environment={"math_library": f"XLA, torch_xla {self.xla.__version__}", "xla_device": hardware})
        if hardware == "CPU":
            report(environment={"accelerator": "XLA on a CPU"})
            report_flag(
                "xla-on-cpu", "XLA ran on the CPU, and not on a TPU", "On a TPU VM, set PJRT_DEVICE=TPU."
            )
        # That one reads a number back.
        if operators := sorted(set(self.metrics.executed_fallback_ops()) - {"aten::_local_scalar_dense"}):
            report_flag("cpu-fallback", f"{', '.join(operators)} ran outside XLA", "Use a newer torch_xla.")


class Hpu(Backend):
    def prepare(self, host: Host) -> None:
        core = import_module("habana_frameworks.torch.core")
        self.hpu = import_module("habana_frameworks.torch.hpu")
        self.metric = import_module("habana_frameworks.torch.hpu.metrics").metric_global
        self.mode = "lazy" if os.environ["PT_HPU_LAZY_MODE"] == "1" else "eager"
        host.end_step = callback(core.mark_step if self.mode == "lazy" else lambda: None)
        host.wait = callback(self.hpu.synchronize)
        host.compilations = callback(lambda: self.count("graph_compilation"))

    def count(self, name: str) -> int:
        return int(dict(self.metric(name).stats())["TotalNumber"])

    def join(self) -> None:
        import_module("habana_frameworks.torch.distributed.hccl")
        self.torch.distributed.init_process_group("hccl")

    def conclude(self) -> None:
        report(environment={"math_library": "SynapseAI", "hpu_mode": self.mode})
        if self.settings.get("mode") == "tuned" and self.mode == "eager":
            report(environment={"tuned_as": "eager"})
        if calls := self.count("cpu_fallback"):
            report_flag(
                "cpu-fallback", f"{calls} operator calls ran on the CPU", "Use a newer Gaudi release."
            )


def kinds_of_device() -> str:
    """Told from what is installed, since importing a vendor's package takes hold of its device."""
    kinds = ["cpu", "lazy"]
    if find_spec("torch_xla"):
        on_tpu = os.environ.get("PJRT_DEVICE", "TPU" if find_spec("libtpu") else "") == "TPU"
        kinds.insert(0 if on_tpu else 1, "xla")
    if find_spec("habana_frameworks"):
        kinds.insert(0, "hpu")
    return " ".join(kinds)


def gaudi_lazy_mode(mode: str | None) -> str:
    """Always set, since the default differs between releases and the result must say which it was."""
    if mode in ("graph", "compiled"):
        return "1"
    # The first generation of Gaudi ends with PyTorch 2.6, and its software was made for lazy tensors.
    return os.environ.get("PT_HPU_LAZY_MODE", "1" if metadata.version("torch").startswith("2.6.") else "0")


def become_torchrun(library: str, arguments: list[str], devices: str) -> None:
    """For several nodes, the agent has put the rendezvous in torchrun's PET_ variables."""
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={devices}"]
    if "PET_NNODES" not in os.environ:
        launcher += ["--standalone", "--local-addr=127.0.0.1"]
    if os.environ.get("PET_MASTER_ADDR", "localhost") in ("localhost", "127.0.0.1"):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The runner chooses its own; this quietens torchrun.
    os.execv(sys.executable, [*launcher, __file__, library, AS_RANK, *arguments])


def call(library: ctypes.CDLL, arguments: list[str], host: Host) -> int:
    argv = [b"regatta-runner", *map(os.fsencode, arguments)]
    return int(library.RegattaRunnerMain(len(argv), (ctypes.c_char_p * len(argv))(*argv), ctypes.byref(host)))


def run(
    library: ctypes.CDLL, arguments: list[str], settings: dict[str, str], host: Host, ranked: bool
) -> int:
    if ranked:
        host.local_rank, host.local_ranks = int(os.environ["LOCAL_RANK"]), int(os.environ["LOCAL_WORLD_SIZE"])
    # Both are read when PyTorch's packages are imported.
    if settings["device"] == "hpu":
        os.environ["PT_HPU_LAZY_MODE"] = gaudi_lazy_mode(settings.get("mode"))
    cache = Path(settings.get("--cache", "regatta-cache"))
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache.absolute() / "inductor"))
    backends = {"cuda": Cuda, "lazy": Lazy, "xla": Xla, "hpu": Hpu}
    backend = backends.get(settings["device"], Backend)(host, settings)
    distributed = backend.torch.distributed
    if arguments[1] == "model":
        _operators = import_module("regatta_python_models").register_operators(report, report_exception)
    if ranked:
        backend.join()
        cpu_group = distributed.new_group(backend="gloo")
        host.device_group = distributed.group.WORLD.group_name.encode()
        host.cpu_group = cpu_group.group_name.encode()
    status = call(library, arguments, host)
    if status == 0 and host.local_rank == 0:
        backend.conclude()
    if status == 0 and ranked:
        distributed.destroy_process_group()
    return status


def main(path: str, *words: str) -> int:
    if words[:1] == ("tokenize",):
        report(**import_module("regatta_json_tokenizer").tokenize(*words[1:]))
        return 0
    ranked = AS_RANK in words
    arguments = [word for word in words if word != AS_RANK]
    settings = dict(word.split("=", 1) for word in arguments if "=" in word)
    if not ranked and (settings.get("devices", "1"), settings.get("nodes", "1")) != ("1", "1"):
        become_torchrun(path, arguments, settings.get("devices", "1"))
    # Before torch, so that the process gets the C++ library that the runner was built with.
    library = ctypes.CDLL(path)
    host = Host(devices=kinds_of_device().encode(), local_ranks=1)
    if arguments[:1] != ["run"]:
        return call(library, arguments, host)
    if "device" not in settings:
        settings["device"] = "cpu"
        arguments.append("device=cpu")
    try:
        return run(library, arguments, settings, host, ranked)
    except Exception as error:
        report_exception(error)
        return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
