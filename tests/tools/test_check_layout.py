from pathlib import PurePosixPath

import pytest

from tools.check_layout import faults, listed_folders

PAGE = """## The source tree
```
base/
  standard/
core/
  metrics/    Comes first
  compare/
runner/
docs/
```"""
FILES = [
    "base/error.h",
    "base/standard/a.h",
    "core/metrics/a.h",
    "core/compare/a.h",
    "core/a.h",
    "runner/a.h",
]


def found(file, header="base/standard/a.h"):
    sources = dict.fromkeys(FILES, "") | {file: f'#include "{header}"'}
    return list(faults({PurePosixPath(name): text for name, text in sources.items()}, listed_folders(PAGE)))


@pytest.mark.parametrize(
    ("file", "header", "allowed"),
    [
        ("core/compare/b.cc", "core/metrics/a.h", True),
        ("core/metrics/b.cc", "core/compare/a.h", False),
        ("core/b.cc", "core/compare/a.h", True),
        ("core/compare/b.cc", "core/a.h", False),
        ("runner/b.cc", "base/standard/a.h", True),
        ("runner/b.cc", "base/error.h", False),
        ("base/b.cc", "core/metrics/a.h", False),
    ],
)
def test_an_include_may_point_only_to_an_earlier_folder(file, header, allowed):
    assert len(found(file, header)) == (0 if allowed else 1)


def test_a_folder_must_be_listed_and_a_test_must_mirror_one():
    assert "does not list" in found("core/new/a.cc")[0]
    assert "no source folder" in found("tests/core/new/a_test.cc")[0]
    assert not found("tests/core/metrics/a_test.cc")
