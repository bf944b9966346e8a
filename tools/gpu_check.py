"""Builds the runner for this Python's PyTorch, runs tests/cuda, a health check and benchmarks, and reports.

It needs CMake, a C++20 compiler and the libraries of deploy/install-build-tools.sh, and no network.
The variable PYTHON names another Python than python3.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "bench"))
ROWS = list(import_module("workloads").ROWS)
PARTS = ["tests", "health", *ROWS]
LONGEST_LOG = 60_000  # Characters.


@dataclass
class Step:
    title: str
    command: list[object]
    prepares: bool = False  # Then its output matters only if it fails.
    outcome: str = "not run"
    seconds: float = 0
    output: str = ""
    process: subprocess.Popen[bytes] | None = None

    def run(self, deadline: float) -> None:
        start = time.monotonic()
        if start >= deadline:
            self.outcome = "not run, for lack of time"
            return
        print(f"{self.title}…", flush=True)
        with tempfile.NamedTemporaryFile() as output, tempfile.NamedTemporaryFile() as log:
            command = list(map(str, self.command))
            self.process = subprocess.Popen(
                command, cwd=ROOT, stdout=output, stderr=log, start_new_session=True
            )
            try:
                self.outcome = "failed" if self.process.wait(deadline - start) else "passed"
            except subprocess.TimeoutExpired:
                self.outcome = "stopped, for lack of time"
                self.stop()
            kept = [output, log] if self.outcome != "passed" else [] if self.prepares else [output]
            self.output = "".join(Path(file.name).read_text(errors="replace")[-LONGEST_LOG:] for file in kept)
        self.seconds = time.monotonic() - start

    def stop(self) -> None:
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)


def building(folder: Path, libraries: Path | None) -> list[list[Step]]:
    configure: list[object] = ["cmake", "-S", "runner", "-B", folder, f"-DREGATTA_PYTHON={sys.executable}"]
    if libraries:
        configure += [
            f"-DCMAKE_PREFIX_PATH={libraries}",
            f"-DCMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES={libraries}/include",
        ]
    return [
        [Step("Configuring", configure, prepares=True)],
        [Step("Building the runner", ["cmake", "--build", folder, "-j", os.cpu_count()], prepares=True)],
    ]


def checking(options: argparse.Namespace, runner: Path, cache: Path) -> list[list[Step]]:
    """The steps of each stage run at the same time. Those that time something run alone."""
    rows = [name for name in options.only if name in ROWS]
    dtype = "bf16" if options.device == "cuda" else "fp32"
    bench: list[object] = [sys.executable, "bench/workloads.py", "--device", options.device, "--dtype", dtype]
    bench += ["--runner", runner, "--cache", cache, "--rounds", 6, "--only"]
    first, then = [], []
    if "tests" in options.only:
        tests: list[object] = [sys.executable, "tests/cuda/test_cuda.py"]
        first.append(Step("Tests", [*tests, "SharingTheDevice"]))
        then.append([Step("Tests that need the device alone", [*tests, "AloneOnTheDevice"])])
    if "health" in options.only:
        # Only the agent gives verdicts. Without one, the report has the runner's figures.
        agent = shutil.which("regatta-agent") or shutil.which(ROOT / "build" / "bin" / "regatta-agent")
        health: list[object] = [
            agent,
            "--runner",
            runner,
            "--state",
            cache / "agent",
            "health",
            "--allow-unknown",
            "--details",
        ]
        alone: list[object] = [runner, "run", "health"]
        then.append(
            [
                Step(
                    "Health",
                    [*health, "--device", options.device] if agent else [*alone, f"device={options.device}"],
                )
            ]
        )
    if any(not name.startswith("gemm") for name in rows):
        first.append(Step("Compiling the models", [*bench, *rows, "--compile-only"], prepares=True))
    return [first, *then, *([Step(f"Measuring {name}", [*bench, name])] for name in rows)]


def describe_machine(device: str) -> list[str]:
    """Exits if PyTorch lacks the device."""
    if not find_spec("torch"):
        sys.exit(f"gpu-check: {sys.executable} has no PyTorch; set PYTHON to a Python that has")
    torch = import_module("torch")
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"gpu-check: PyTorch {torch.__version__} of {sys.executable} finds no GPU; try --device cpu")
    lines = [f"PyTorch {torch.__version__}, {os.cpu_count()} CPUs, device={device}"]
    if device == "cuda" and torch.version.hip:
        lines.append(f"{torch.cuda.get_device_name()}, HIP {torch.version.hip}")
    for label, command in {
        "Regatta": ["git", "describe", "--always", "--dirty"],
        "GPU, driver and memory": [
            "nvidia-smi",
            "--query-gpu=name,driver_version,memory.total",
            "--format=csv,noheader",
        ],
    }.items():
        if shutil.which(command[0]):
            answer = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
            lines += [f"{label}: {line}" for line in answer.splitlines()]
    return lines


def run_stages(stages: list[list[Step]], deadline: float) -> None:
    """Goes on after any failure but the build's."""
    with ThreadPoolExecutor() as pool:
        try:
            for stage in stages:
                list(pool.map(lambda step: step.run(deadline), stage))
                if any(step.command[0] == "cmake" and step.outcome != "passed" for step in stage):
                    return
        finally:
            for stage in stages:
                for step in stage:
                    step.stop()


def write_report(path: Path, machine: list[str], steps: list[Step]) -> None:
    table = [f"| {step.title} | {step.outcome} | {step.seconds:.0f} s |" for step in steps]
    summary = ["# Regatta's GPU check", "", *(f"- {line}" for line in machine), ""]
    summary += ["| Step | Outcome | Time |", "|---|---|---|", *table]
    details = [f"\n## {step.title}\n\n```\n{step.output.strip()}\n```" for step in steps if step.output]
    path.write_text("\n".join([*summary, *details, ""]))
    print(*summary[1:], f"\nThe report is {path}", sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev gpu-check", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the check itself"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu-check.md"), help="the report")
    parser.add_argument("--minutes", type=float, default=9.5, help="when to stop, and report what there is")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--libraries", type=Path, help="a folder with the small libraries' include and lib")
    parser.add_argument("--runner", type=Path, help="one that is built already for this Python's PyTorch")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    if not os.access(options.output.parent, os.W_OK) or options.output.is_dir():
        parser.error(f"cannot write the report to {options.output}")
    if not 0 <= options.minutes <= 24 * 60:
        parser.error("--minutes takes a number from 0 to 1440")
    if options.libraries and not (options.libraries / "include").is_dir():
        parser.error(f"{options.libraries} has no folder include")
    if options.runner and not shutil.which(options.runner.absolute()):
        parser.error(f"{options.runner} is not a program")
    if not options.runner and not shutil.which("cmake"):
        parser.error("cmake is missing; deploy/install-build-tools.sh installs it")
    machine = describe_machine(options.device)

    # It outlasts the check, so that a second one has less to build and compile.
    folder = ROOT / "build-gpu-check" / f"torch-{import_module('torch').__version__}"
    runner = options.runner.absolute() if options.runner else folder / "bin" / "regatta-runner"
    libraries = options.libraries and options.libraries.absolute()
    os.environ |= {"REGATTA_TEST_RUNNER": str(runner), "REGATTA_TEST_DEVICE": options.device}
    if libraries:
        paths = [os.environ.get("LD_LIBRARY_PATH"), f"{libraries}/lib"]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, paths))
    stages = ([] if options.runner else building(folder, libraries)) + checking(
        options, runner, folder / "cache"
    )
    with suppress(KeyboardInterrupt):
        run_stages(stages, deadline)
    steps = [step for stage in stages for step in stage]
    write_report(options.output, machine, steps)
    return 0 if all(step.outcome == "passed" for step in steps) else 1


if __name__ == "__main__":
    sys.exit(main())
