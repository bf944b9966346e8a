"""Checks the source folders against the tree in docs/architecture.md.

That tree must list every folder. A file may include its own folder and those listed above it, but of other
top folders only those in USES. Unit tests sit in a folder of tests/ named like the one that they test.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = ["base", "core", "system", "rpc", "spec"]
USES = {
    "base": [],
    "core": ["base"],
    "system": ["base"],
    "rpc": ["base", "core", "system"],
    "spec": ["base", "core", "system"],
    "present": ["base", "core", "spec"],
    "server": [*LIBRARIES, "present"],
    "keeper": ["base", "system"],
    "agent": [*LIBRARIES, "present/text", "present/json"],
    "runner": ["base/standard"],
    "loadgen": ["base", "core", "system"],
    "cli": [*LIBRARIES, "present"],
}
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def listed_folders(page: str) -> list[PurePosixPath]:
    """Those of the page's tree, in the order in which they may be used: each after its own sub-folders."""
    tree = page.split("## The source tree")[1].split("```")[1]
    folders: list[PurePosixPath] = []
    unclosed: list[PurePosixPath] = []
    for indent, name in re.findall(r"^( *)(\w+)/", tree, re.MULTILINE):
        while len(unclosed) > len(indent) // 2:
            folders.append(unclosed.pop())
        unclosed.append(PurePosixPath(*unclosed[-1:], name))
    return [folder for folder in [*folders, *reversed(unclosed)] if folder.parts[0] in USES]


def may_include(folder: PurePosixPath, other: PurePosixPath, order: list[PurePosixPath]) -> bool:
    if other.parts[0] == folder.parts[0]:
        return other in order and order.index(other) <= order.index(folder)
    return any(other.is_relative_to(allowed) for allowed in USES[folder.parts[0]])


def faults(sources: dict[PurePosixPath, str], order: list[PurePosixPath]) -> Iterator[str]:
    for folder in order:
        if not any(file.is_relative_to(folder) for file in sources):
            yield f"docs/architecture.md lists {folder}/, which has no source"
    for file, text in sources.items():
        if file.parts[0] == "tests" and file.stem.endswith("_test"):
            if file.parent.relative_to("tests") not in order:
                yield f"{file}: its folder has the name of no source folder"
        elif file.parts[0] in USES and file.parent not in order:
            yield f"{file}: docs/architecture.md does not list its folder"
        elif file.parts[0] in USES:
            for header in map(PurePosixPath, INCLUDE.findall(text)):
                if header in sources and not may_include(file.parent, header.parent, order):
                    yield f"{file}: {file.parent}/ may not include {header}; see docs/architecture.md"


def main() -> int:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.cc", "*.h"]
    names = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    sources = {PurePosixPath(name): (ROOT / name).read_text() for name in names}
    found = list(faults(sources, listed_folders((ROOT / "docs/architecture.md").read_text())))
    print("\n".join(found) or f"layout: the includes of {len(sources)} files point the right way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
