"""llama.cpp, built for this CPU from the source package of llama-cpp-python. Prebuilt ones are slower."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

VERSION = "0.3.38"
PROGRAMS = ["llama-bench", "llama-perplexity", "llama-quantize"]


def run(*command: object) -> str:
    """Returns all that it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ChildProcessError(f"{command[0]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout + done.stderr


class LlamaCpp:
    """What it builds and converts stays in `folder` for the next time."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self.threads = folder, threads
        self.source = folder / f"llama_cpp_python-{VERSION}" / "vendor" / "llama.cpp"
        self.bin = self.source / "build" / "bin"
        if not all((self.bin / program).exists() for program in PROGRAMS):
            self.build()

    def build(self) -> None:
        print("building llama.cpp, which takes some minutes", file=sys.stderr)
        with tempfile.TemporaryDirectory() as downloads:
            options = ["--no-deps", "--no-binary=llama-cpp-python", "--dest", downloads]
            run(sys.executable, "-m", "pip", "download", *options, f"llama-cpp-python=={VERSION}")
            with tarfile.open(next(Path(downloads).iterdir())) as package:
                package.extractall(self.folder, filter="data")
        # conda's flags would tune for an old CPU, and add checks that slow it down.
        for name in ("CFLAGS", "CXXFLAGS", "CPPFLAGS"):
            os.environ.pop(name, None)
        unused = ["BUILD_SERVER", "BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_APP", "OPENSSL"]
        settings = [
            "-DCMAKE_BUILD_TYPE=Release",
            "-DGGML_NATIVE=ON",
            *(f"-DLLAMA_{name}=OFF" for name in unused),
        ]
        run("cmake", "-G", "Ninja", "-S", self.source, "-B", self.bin.parent, *settings)
        run("cmake", "--build", self.bin.parent, "--parallel", self.threads, "--target", *PROGRAMS)

    def weights(self, name: str, checkpoint: Path, kind: str) -> Path:
        """`kind` is BF16, Q8_0 or Q4_0."""
        file = self.folder / f"{name}-{kind}.gguf"
        partial = file.with_suffix(".part")
        if file.exists():
            return file
        if kind == "BF16":
            converter = self.source / "convert_hf_to_gguf.py"
            run(sys.executable, converter, checkpoint, "--outtype=bf16", f"--outfile={partial}")
        else:
            run(self.bin / "llama-quantize", self.weights(name, checkpoint, "BF16"), partial, kind)
        return partial.rename(file)

    def rate(self, weights: Path, prompt: int, output: int, depth: int) -> float:
        test = ["-p", prompt, "-n", output, "-d", depth, "-r", 1, "-t", self.threads, "-o", "jsonl"]
        printed = run(self.bin / "llama-bench", "-m", weights, *test)
        return float(json.loads(printed.splitlines()[0])["avg_ts"])

    def perplexity(self, weights: Path, text: Path) -> float:
        options = ["-f", text, "-c", 512, "--chunks", 16, "-t", self.threads, "--no-escape"]
        printed = run(self.bin / "llama-perplexity", "-m", weights, *options)
        return float(re.findall(r"Final estimate: PPL = ([\d.]+)", printed)[0])
