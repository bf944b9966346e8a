import json
import re

import pytest
import torch
from browser import needs_chromium, render, sections
from fleet import WITHOUT_TRIALS, value
from small_llama import SENTENCE, WORDS, save_small_llama

SHORT = ("threads=1", "--duration", "100ms")
SMALL = ("prompt=16", "output=5", *SHORT)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    model = save_small_llama(folder)
    (folder / "text.txt").write_text(SENTENCE * 110)
    return folder, model


def test_each_quant_has_its_speeds_shares_and_cost(solo, llama):
    solo.cli("price", "set", "one", "3.60")
    read = solo.run("bandwidth", "op=read", "mib=8", *SHORT)
    job = solo.json("run", "llm-infer", f"weights={llama[0]}", "quant=none,int8,int4", "batch=3", *SMALL)
    for run in job["runs"]:
        times = {name: run["distributions"][name]["mean"] for name in ("ttft", "tpot", "latency")}
        assert times["latency"] == pytest.approx(times["ttft"] + 4 * times["tpot"])
        assert value(run, "throughput") == pytest.approx(3 / times["tpot"])
        assert value(run, "prefill_throughput") == pytest.approx(3 * 16 / times["ttft"])
        # At a tenth of a cent a second, for the 15 tokens of a whole request.
        assert value(run, "cost_per_million_tokens") == pytest.approx(1000 * times["latency"] / 15)
        assert value(run, "bandwidth_share") == pytest.approx(
            value(run, "read_rate") / value(read, "throughput")
        )
        assert value(run, "parameters") == llama[1].num_parameters()
        assert "emulated-precision" not in run["flags"]
    # The products are in bf16 on a CPU that has instructions for it, and otherwise in fp32.
    gemm = solo.run("gemm", "n=128", f"dtype={job['runs'][2]['environment']['products']}", *SHORT)
    assert value(solo.runs(job["job"])[2], "gemm_rate") == value(gemm, "throughput")
    sizes = [value(run, "weight_memory") for run in job["runs"]]
    assert sizes == sorted(sizes, reverse=True)
    shown = solo.cli("show", job["job"]).stdout
    assert all(name in shown for name in ("prefill_throughput", "ttft_p50", "cost_per_million_tokens"))


def test_perplexity_is_that_of_transformers_and_rises_little_with_quantisation(solo, llama):
    folder, model = llama
    ids = torch.tensor([WORDS.index(word) for word in (SENTENCE * 110).split()])[: 2 * 511].view(2, 511)
    ids = torch.cat([torch.ones(2, 1, dtype=torch.long), ids], 1)
    with torch.no_grad():
        loss = torch.nn.functional.cross_entropy(
            model(ids).logits[:, 256:-1].flatten(0, 1), ids[:, 257:].flatten()
        )
    point = (f"weights={folder}", f"data={folder / 'text.txt'}", "dtype=fp32", "quant=none,int8")
    exact, quantised = solo.json("run", "llm-infer", *point, *SMALL)["runs"]
    assert value(exact, "perplexity") == pytest.approx(loss.exp().item(), rel=1e-4)
    assert "rests on 510 tokens" in exact["assumptions"][0]
    assert 0 < abs(value(quantised, "perplexity") / value(exact, "perplexity") - 1) < 0.02


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        (("llm-infer", "model=llama-3.1-70b"), r"needs 13\d\.\d GiB \(weights 131\.4 GiB, cache 0\.\d+ GiB"),
        (
            ("llm-train", "model=llama-3.1-8b", WITHOUT_TRIALS),
            r"weights 29\.9 GiB, optimiser 59\.8 GiB.*adapter=lora",
        ),
    ],
)
def test_a_model_that_cannot_fit_is_skipped_with_what_it_needs(solo, workload, words):
    run = solo.run(*workload, "memory=4")
    assert (run["state"], run["reason"]) == ("skipped", "too-large")
    assert re.search(words, run["message"]), run["message"]


def test_batch_max_stops_at_what_fits(solo, llama):
    run = solo.run(
        "llm-infer",
        f"weights={llama[0]}",
        "batch=max",
        "memory=0.002",
        "prompt=2",
        "output=2",
        "mode=eager",
        *SHORT,
    )
    assert 100 < value(run, "largest_batch") < 2000


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ({"model_type": "gpt2"}, (), "model hub=NAME"),
        ({"rope_parameters": {"rope_type": "yarn", "factor": 4}}, (), "scales its positions by yarn"),
        ({"quantization_config": {"quant_method": "awq"}}, (), "quantised checkpoint"),
        ({"intermediate_size": 128}, (), "gate_proj.weight has the shape [96, 64]"),
        (
            {"model_type": "mistral", "sliding_window": 16},
            (),
            "at most 16 tokens in a sequence, and this run feeds it 20",
        ),
        ({}, ("model=smollm2-135m",), "does not have the shape of model=smollm2-135m"),
    ],
)
def test_a_checkpoint_that_would_be_computed_wrongly_is_refused(solo, tmp_path, change, arguments, words):
    save_small_llama(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    run = solo.run("llm-infer", f"weights={tmp_path}", *arguments, *SMALL, status=1)
    assert run["reason"] == "bad-input"
    assert words in run["message"]


@pytest.mark.parametrize(
    "workload", [("llm-infer", "prompt=8", "output=4", "quant=int8"), ("llm-train", "length=8")]
)
def test_both_run_on_a_device_that_compiles(solo, llama, workload):
    run = solo.run(*workload, f"weights={llama[0]}", "device=lazy", "dtype=fp32", *SHORT)
    assert value(run, "compile_time") > 0
    assert run["metrics"]["throughput"]["unit"] == "tokens/s"


def test_training_learns_a_text_whole_with_lora_and_on_two_ranks(solo, llama):
    folder, model = llama
    point = (
        "llm-train",
        f"weights={folder}",
        f"data={folder / 'text.txt'}",
        "length=20",
        "batch=4",
        "epochs=3",
        "lr=0.01",
    )
    whole, adapted = solo.json("run", *point, "threads=1", "adapter=none,lora", "rank=2", WITHOUT_TRIALS)[
        "runs"
    ]
    for run in (whole, adapted):
        assert run["epochs"][-1]["val_loss"] < 0.8 * run["epochs"][0]["loss"]
        assert value(run, "throughput") * value(run, "epoch_time") == pytest.approx(50 * 20)
    assert value(whole, "parameters") == model.num_parameters()
    assert value(adapted, "parameters") == 2 * 2 * (2 * (64 + 64) + 2 * (64 + 32) + 3 * (64 + 96))
    assert value(adapted, "flop_per_item") < 0.8 * value(whole, "flop_per_item")
    two = solo.run(*point, "threads=1", "adapter=lora", "rank=2", "devices=2")
    assert value(two, "val_loss") == pytest.approx(value(adapted, "val_loss"), rel=2e-3)


@needs_chromium
def test_a_report_draws_prefill_and_decode_against_batch_and_prompt(solo, llama, tmp_path):
    job = solo.json(
        "run", "llm-infer", f"weights={llama[0]}", "prompt=8,32", "batch=1,4", "output=3", *SHORT
    )["job"]
    drawn = sections(render(solo, tmp_path, job))["Prefill and decode"]
    titles = re.findall(r'class="[xy]title"[^>]*data-unformatted="(\w+)', drawn)
    assert titles == ["batch", "prefill", "batch", "decode", "prompt", "prefill", "prompt", "decode"]
