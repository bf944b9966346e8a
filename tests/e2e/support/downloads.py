"""Fetches the references that tests compare Regatta with. A download that fails is a test that fails.

With REGATTA_OFFLINE=1, a test whose files are not in the cache is skipped instead.
"""

import os
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest

OFFLINE = os.environ.get("REGATTA_OFFLINE") == "1"
SMALL_FILES = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt", "sentencepiece.bpe.model"]


def download(name, *more_files, weights=False):
    """The folder of a model from Hugging Face."""
    files = [*SMALL_FILES, *more_files] + ["model.safetensors"] * weights
    try:
        return huggingface_hub.snapshot_download(name, allow_patterns=files, local_files_only=OFFLINE)
    except OSError:
        if OFFLINE:
            pytest.skip(f"REGATTA_OFFLINE is set, and {name} is not in the cache")
        raise


def unpacked_wheel(requirement, sha256):
    """The folder of a package's Linux wheel, without its dependencies."""
    folder = Path(sys.prefix, "share", "regatta-references", sha256)
    if folder.exists():
        return folder
    if OFFLINE:
        pytest.skip(f"REGATTA_OFFLINE is set, and {requirement} is not in the cache")
    folder.parent.mkdir(exist_ok=True)
    requirements, partial = folder.with_suffix(".txt"), folder.with_suffix(".part")
    requirements.write_text(f"{requirement} --hash=sha256:{sha256}")
    options = ["--no-deps", "--only-binary=:all:", "--platform=manylinux1_x86_64", "--upgrade"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *options]
    subprocess.run([*pip, "--target", partial, "--requirement", requirements], check=True)
    return partial.rename(folder)
