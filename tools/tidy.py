"""Runs clang-tidy on each C++ file of the build, or on those named, and remembers which passed.

A file is checked again only when it, a project header that it reaches, its flags or the configuration change.
The flags name the environment, so a change of libraries counts too.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ["CONDA_PREFIX"]).parent / "tidy-passed"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@functools.cache
def toolchain_flags() -> list[str]:
    """Points clang at the headers that the environment's GCC uses."""
    flags = ["-isystem", f"{os.environ['CONDA_PREFIX']}/include"]
    if sys.platform == "linux":
        gcc_folder = Path(output_of("c++", "-print-libgcc-file-name")).parent
        flags += [f"--gcc-install-dir={gcc_folder}", f"--sysroot={output_of('c++', '-print-sysroot')}"]
    return flags


def flags_of(command: str) -> list[str]:
    """Leaves out the precompiled header, which also proves that the file includes what it needs."""
    return shlex.split(re.sub(r" -Winvalid-pch .*cmake_pch\.hxx| -o \S+ -c \S+$", "", command))[1:]


def headers_reached(file: Path, seen: set[Path]) -> set[Path]:
    seen.add(file)
    for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        for header in (ROOT / name, BUILD / "generated" / name):
            if header.exists() and header not in seen:
                headers_reached(header, seen)
    return seen


def check(file: Path, flags: list[str], version: str) -> bool:
    digest = hashlib.sha256(" ".join([version, *flags]).replace(str(ROOT), "").encode())
    for each in sorted({*headers_reached(file, set()), ROOT / ".clang-tidy", ROOT / "tests" / ".clang-tidy"}):
        digest.update(each.read_bytes())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", str(file), "--", *flags, *toolchain_flags()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    named = {Path(name).resolve() for name in sys.argv[1:]}
    sources = {
        file: flags_of(entry["command"])
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if not (file := Path(entry["file"]).resolve()).is_relative_to(BUILD) and (not named or file in named)
    }
    version = output_of("clang-tidy", "--version")
    PASSED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda file: check(file, sources[file], version), sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
