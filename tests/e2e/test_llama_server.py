"""`llm-serve` against a real server: llama.cpp's, with SmolLM2-135M."""

import shutil
from pathlib import Path

import pytest
from downloads import download
from fleet import Fleet, value
from support.gguf_file import write_gguf

SMALL = ("prompt=40", "output=4", "requests=4")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("llama"), allow="endpoints,commands") as made:
        made.cli("price", "set", "one", "3.6")
        yield made


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    checkpoint = Path(download("HuggingFaceTB/SmolLM2-135M", weights=True))
    model = write_gguf(checkpoint, tmp_path_factory.mktemp("model") / "smollm2.gguf")
    return ("--", shutil.which("llama-server"), "-m", model, "--port", "{port}", "-t", 1, "-np", 2, "-c", 512)


@pytest.mark.parametrize("api", ["completions", "chat"])
def test_its_counts_are_those_that_were_asked_for(fleet, llama, api):
    run = fleet.run("llm-serve", *SMALL, f"api={api}", "concurrency=1,2", *llama)
    assert run["environment"]["served_model"] == "smollm2.gguf"
    for load in run["loads"]:
        assert value(load, "prompt_tokens") == pytest.approx(40, abs=1)
        assert (value(load, "output_tokens"), value(load, "error_rate")) == (4, 0)
        assert not {"prefix-cached", "short-output", "prompt-length"} & set(load["flags"])
        assert value(load, "cost_per_million_tokens") == pytest.approx(1000 / value(load, "throughput"))


def test_its_cache_of_a_repeated_prompt_is_seen(fleet, llama, tmp_path):
    (tmp_path / "one.jsonl").write_text(
        '{"prompt": "Tides rise and fall twice a day, because the moon pulls on the sea"}'
    )
    run = fleet.run("llm-serve", "data=one.jsonl", "output=2", "requests=3", *llama, cwd=tmp_path)
    assert "prefix-cached" in run["flags"]
    assert value(run, "cached_share") > 0.5


def test_its_refusal_of_a_long_prompt_is_quoted(fleet, llama):
    assert "context size" in fleet.run("llm-serve", "prompt=600", *llama, status=1)["message"]
