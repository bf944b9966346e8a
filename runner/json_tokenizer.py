"""Reads a tokenizer.json for the runner, with Hugging Face's own library. It does not import PyTorch."""

import json
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def failure(reason: str, message: str) -> dict[str, Any]:
    return {"failure": {"reason": reason, "message": message}}


def tokenize(file: str, descriptor: str) -> dict[str, Any]:
    """Returns the markers, and the ids of each text. The open file `descriptor` lists them in JSON."""
    if not find_spec("tokenizers"):
        return failure("unsupported", f"{file} needs the package `tokenizers` in this runtime's Python")
    try:
        tokenizer = import_module("tokenizers").Tokenizer.from_file(file)
    except Exception as error:  # The library has no narrower type.
        return failure("bad-input", f"{file} is not a tokenizer: {error}")
    paddings = [(tokenizer.padding or {}).get("pad_id"), *map(tokenizer.token_to_id, ["[PAD]", "<pad>"]), 0]
    # A tokenizer is saved with whatever was last asked of it.
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    marked = tokenizer.encode("a")
    text = [place for place, sequence in enumerate(marked.sequence_ids) if sequence is not None]
    if not text:
        return failure("bad-input", f"{file} gives no token for the text 'a'")
    with os.fdopen(int(descriptor), encoding="utf-8") as texts:
        encodings = tokenizer.encode_batch(json.load(texts), add_special_tokens=False)
    return {
        "before": marked.ids[: text[0]],
        "after": marked.ids[text[-1] + 1 :],
        "padding": next(each for each in paddings if each is not None),
        "ids": [encoding.ids for encoding in encodings],
    }
