"""Packs the built agent, or the server and the CLI, with every library that they need beyond glibc.

archive.py agent|server FOLDER
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
PREFIX = Path(os.environ["CONDA_PREFIX"]).resolve()
LARGEST_BYTES = {"agent": 40_000_000, "server": 80_000_000}
AGENTS = Path("share/regatta/agents")  # Where a server finds the archives that it gives to rented machines.


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def libraries_of(programs: list[Path]) -> dict[str, Path]:
    """By the names that the loader asks for. Those outside the environment are glibc's."""
    found = re.findall(r"(\S+) => (/.+) \(0x", output_of("ldd", *programs))
    return {name: Path(path).resolve() for name, path in found if Path(path).resolve().is_relative_to(PREFIX)}


def copy_licences(libraries: set[Path], folder: Path) -> None:
    """Of the packages that the libraries come from, and of those that are compiled in from headers."""
    folder.mkdir()
    lines = []
    for record in sorted((PREFIX / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if libraries.isdisjoint(PREFIX / name for name in package["files"]) and package["name"] not in (
            "cli11", "libboost-headers", "nlohmann_json", "plotly",
        ):  # fmt: skip
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        texts = Path(package.get("extracted_package_dir", "")) / "info" / "licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "README").write_text("".join(lines))


def lay_out(component: str, root: Path) -> None:
    for each in (component, "docs"):
        output_of("cmake", "--install", BUILD, "--component", each, "--prefix", root, "--strip")
    programs = sorted((root / "bin").iterdir())
    libraries = libraries_of(programs)
    (root / "lib").mkdir()
    for name, source in libraries.items():
        output_of(os.environ.get("STRIP", "strip"), "--strip-unneeded", source, "-o", root / "lib" / name)
    for file in [*programs, *(root / "lib").iterdir()]:
        # An RPATH, unlike a RUNPATH, prevails over the LD_LIBRARY_PATH of a machine's own Python or CUDA.
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", file)
    copy_licences(set(libraries.values()), root / "share" / "regatta" / "licenses")


def pack(component: str, folder: Path) -> Path:
    version = output_of(BUILD / "bin" / "regatta-agent", "--version").strip()
    archive = folder / f"regatta-{component}-{version}-linux-{platform.machine()}.tar.gz"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / f"regatta-{component}"
        lay_out(component, root)
        if component == "server":
            pack("agent", root / AGENTS)
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(
                root,
                root.name,
                filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False),
            )
    if archive.stat().st_size > LARGEST_BYTES[component]:
        sys.exit(f"{archive} has {archive.stat().st_size} bytes, and may have {LARGEST_BYTES[component]}")
    return archive


if __name__ == "__main__":
    print(pack(sys.argv[1], Path(sys.argv[2])))
