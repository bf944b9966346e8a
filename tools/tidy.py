"""Runs clang-tidy on each C++ file of the build, or on those named, and remembers which passed.

It parses them as a Mac would: with Clang's warnings as errors, and against libc++'s headers. The files of one
target are checked together, since most of a file's time goes on its headers. That also finds two names in
unnamed namespaces that would clash if the build came to put their files in one part.

A file is checked again only when it, a project header that it reaches, its flags or the configuration change.
The flags name the environment, so a change of libraries counts too.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ["CONDA_PREFIX"]).parent / "tidy-passed"
PROJECT_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@functools.cache
def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def toolchain_flags() -> list[str]:
    libcxx = Path(str(shutil.which("clang-tidy"))).parent.parent / "include" / "c++" / "v1"
    flags = ["-nostdinc++", "-isystem", str(libcxx), "-isystem", f"{os.environ['CONDA_PREFIX']}/include"]
    return [*flags, f"--sysroot={output_of('c++', '-print-sysroot')}"] if sys.platform == "linux" else flags


def flags_of(command: str) -> list[str]:
    """Leaves out the precompiled header, which also proves that the files include what they need."""
    own = shlex.split(re.sub(r" -Winvalid-pch .*cmake_pch\.hxx| -o \S+ -c \S+$", "", command))[1:]
    return own + toolchain_flags()


def headers_reached(file: Path, seen: set[Path]) -> set[Path]:
    seen.add(file)
    for name in PROJECT_INCLUDE.findall(file.read_text()):
        for header in (ROOT / name, BUILD / "generated" / name):
            if header.exists() and header not in seen:
                headers_reached(header, seen)
    return seen


def stamp_of(file: Path, flags: list[str]) -> Path:
    version = output_of("clang-tidy", "--version")
    digest = hashlib.sha256(" ".join([version, *flags]).replace(str(ROOT), "").encode())
    for each in sorted({*headers_reached(file, set()), ROOT / ".clang-tidy", ROOT / "tests" / ".clang-tidy"}):
        digest.update(each.read_bytes())
    return PASSED / digest.hexdigest()


def concatenate(files: list[Path]) -> tuple[str, list[str]]:
    """Returns the text, and each line's FILE:LINE. Some checks pass over a file that is only included."""
    lines: list[str] = []
    origins = []
    for file in files:
        included = {line for line in lines if line.startswith("#include")}
        for number, line in enumerate(file.read_text().splitlines(), 1):
            lines.append("" if line in included else line)
            origins.append(f"{file}:{number}")
    return "\n".join([*lines, ""]), origins


def complaints(files: list[Path], flags: list[str]) -> str:
    if files[0].is_relative_to(BUILD):  # Generated code only has to compile.
        command = ["clang++", "--no-default-config", "-fsyntax-only", str(files[0]), *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.stderr[:2000] if done.returncode else ""
    text, origins = concatenate(files)
    # Beside the first, so that it gets the same configuration.
    with tempfile.NamedTemporaryFile("w", dir=files[0].parent, prefix=".tidy-", suffix=".cc") as joined:
        print(text, end="", file=joined, flush=True)
        command = ["clang-tidy", "--quiet", joined.name, "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    place = re.escape(joined.name) + r":(\d+)"
    return re.sub(place, lambda found: origins[int(found[1]) - 1], done.stdout + done.stderr) or "it crashed"


def check(files: list[Path], flags: list[str]) -> bool:
    stamps = {file: stamp for file in files if not (stamp := stamp_of(file, flags)).exists()}
    if stamps and (found := complaints(list(stamps), flags)):
        print(found, flush=True)
        return False
    for stamp in stamps.values():
        stamp.touch()
    return True


def sources_of(unit: Path) -> list[Path]:
    if unit.parent.name == "Unity":
        return [Path(name).resolve() for name in PROJECT_INCLUDE.findall(unit.read_text())]
    is_ours = not unit.is_relative_to(BUILD) or "EmbeddedFile" in unit.read_text()
    return [unit] if is_ours else []


def main() -> int:
    named = {Path(name).resolve() for name in sys.argv[1:]}
    by_target: dict[tuple[str, ...], list[Path]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        for file in sources_of(Path(entry["file"]).resolve()):
            if file in (named or {file}):
                target = str(file) if file.is_relative_to(BUILD) else entry["output"].split(".dir/")[0]
                by_target.setdefault((target, *flags_of(entry["command"])), []).append(file)
    # The largest go first, so that the cores finish together.
    groups = [(sorted(files), list(key[1:])) for key, files in by_target.items()]
    groups.sort(key=lambda group: -len(group[0]))
    PASSED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda group: check(*group), groups))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} groups of files are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
