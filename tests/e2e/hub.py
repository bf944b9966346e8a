import huggingface_hub
import pytest

SMALL_FILES = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt", "sentencepiece.bpe.model"]


def download(name, weights=False):
    """The folder of a model from Hugging Face. Skips the test where that cannot be reached."""
    try:
        return huggingface_hub.snapshot_download(
            name, allow_patterns=SMALL_FILES + ["model.safetensors"] * weights
        )
    except OSError as error:
        pytest.skip(f"cannot download {name}: {error}")
