"""The studies' workloads through the whole stack."""

import gzip
import os
import random
from pathlib import Path

import pytest
from downloads import download
from fleet import FASHION_MNIST, WITHOUT_TRIALS
from PIL import Image

TINY_IMAGES = ("size=64", "batch=4")
BRIEFLY = ("--duration", "100ms")


def value(run, metric):
    return run["metrics"][metric]["value"]


@pytest.mark.parametrize(
    "suite", ["laptop-vs-cloud", "apple-silicon", "tpu-vs-gpu", "gaming-pc", "hpu-vs-gpu", "core", "llm"]
)
def test_suites_finish_as_smoke_tests_on_the_devices_that_there_are(solo, suite):
    runs = solo.json("run", "--suite", suite, "--smoke")["runs"]
    for run in runs:
        # A CPU has no graph of a training step.
        state = "skipped" if run["params"].get("mode") == "graph" else "succeeded"
        assert (run["state"], run["device"]) == (state, "cpu")
    assert runs[0]["state"] == "succeeded"
    assert solo.json("run", "--suite", suite, "--dry-run")["runs"]


@pytest.mark.parametrize(
    ("arguments", "parameters"),
    [
        (("resnet50-infer", *TINY_IMAGES), 25_557_032),
        (("yolov5s-train", *TINY_IMAGES), 7_235_389),
        (("transformer-infer", "batch=1"), 109_482_240),
        (("transformer-infer", "batch=1", "model=bert-small"), 28_763_648),
        (("transformer-infer", "batch=1", "model=distilbert"), 66_362_880),
        (("transformer-infer", "batch=1", "model=roberta-base"), 124_645_632),
        (("transformer-infer", "batch=1", "model=xlm-roberta-base"), 278_043_648),
    ],
)
def test_models_have_their_published_size(solo, arguments, parameters):
    run = solo.run(*arguments, *BRIEFLY)
    assert value(run, "parameters") == parameters
    assert value(run, "flops") == pytest.approx(value(run, "throughput") * value(run, "flop_per_item"))
    assert run["environment"]["weights"] == "seed 0"


def test_mixed_precision_learns_nearly_but_not_exactly_what_fp32_does(solo, stripes):
    runs = solo.json(
        "run",
        "mnist-train",
        f"data={stripes}",
        "epochs=1",
        "batch=64",
        "dtype=fp32,bf16,fp16",
        WITHOUT_TRIALS,
    )["runs"]
    full, *mixed = (value(run, "val_loss") for run in runs)
    assert mixed == pytest.approx([full, full], rel=0.1)
    assert full not in mixed


def test_a_timed_stretch_projects_an_epoch_and_says_so(solo):
    job = solo.json("run", "resnet50-train", *TINY_IMAGES, *BRIEFLY)
    (run,) = job["runs"]
    assert value(run, "epoch_time") == pytest.approx(1_281_167 / value(run, "throughput"))
    assert "(projected: imagenet)" in solo.cli("show", job["job"]).stdout


def test_a_profile_ranks_operators_by_self_time(solo):
    centres = solo.run(
        "transformer-infer", "model=bert-small", "batch=2", "mode=eager", "--profile", *BRIEFLY
    )["cost_centres"]
    shares = {centre["name"]: centre["share"] for centre in centres}
    assert centres[0]["name"] == "aten::addmm"
    assert shares.get("aten::linear", 0) < shares["aten::addmm"] / 4, "linear only calls addmm"
    assert 0.9 < sum(shares.values()) <= 1.0001


def test_running_out_of_memory_skips_larger_batches_and_no_others(solo):
    runs = solo.json("run", "mnist-train", "batch=32,8192,64,16384", "memory=0.5", *BRIEFLY, status=1)["runs"]
    assert [(run["state"], run.get("reason"), "throughput" in run["metrics"]) for run in runs] == [
        ("succeeded", None, True),
        ("failed", "out-of-memory", False),
        ("succeeded", None, True),
        ("skipped", "out-of-memory", False),
    ]


def test_batch_max_is_the_largest_that_fits(solo, stripes):
    common = ("mnist-train", f"data={stripes}", "epochs=1", "threads=1", "memory=0.03", WITHOUT_TRIALS)
    largest = int(value(solo.run(*common, "batch=max"), "largest_batch"))
    assert solo.run(*common, f"batch={largest + 1}", status=1)["reason"] == "out-of-memory"


def test_batch_max_is_at_most_the_data(solo, stripes):
    assert value(solo.run("mnist-train", f"data={stripes}", "epochs=1", "batch=max"), "largest_batch") == 600


def test_bandwidth_has_no_transfers_on_a_cpu(solo):
    runs = solo.json("run", "bandwidth", "op=copy,triad,to-host", "mib=8", *BRIEFLY)["runs"]
    assert [run["state"] for run in runs] == ["succeeded", "succeeded", "skipped"]


def test_attention_over_long_texts_finishes_on_several_threads(solo):
    point = ("model=bert-small", "window=500", "batch=1", "threads=2", "mode=eager")
    assert solo.run("transformer-infer", *point, "--duration=100ms", "--timeout=1m")["state"] == "succeeded"


def test_words_count_once_however_the_windows_overlap(solo, tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\ngro\n##ße\n")
    (tmp_path / "text").write_bytes(("\ufeff" + "Große " * 50 + "\r\n\r\nklein\r\n").encode())
    arguments = (
        "model=bert-small",
        f"tokenizer={tmp_path}",
        f"data={tmp_path}/text",
        "window=16",
        "stride=12",
    )
    job = solo.json("run", "transformer-infer", *arguments, *BRIEFLY)["job"]
    (run,) = solo.json("show", job, "--steps")["runs"]
    assert run["metrics"]["throughput"]["unit"] == "words/s"
    assert run["steps"]["work"][0] == pytest.approx(51)


def test_resnet_trains_on_a_folder_as_people_have_it_and_names_a_damaged_image(solo, tmp_path):
    for split in ("train", "val"):
        for colour in ("red", "blue"):
            folder = tmp_path / split / colour
            folder.mkdir(parents=True)
            for mode, name in [("RGB", "a.JPG"), ("L", "b.jpeg"), ("CMYK", "c.jpg"), ("P", "d.png")]:
                Image.new("RGB", (90, 70), colour).convert(mode).save(folder / name)
            for stray in (".DS_Store", "._a.JPG", "Thumbs.db"):
                (folder / stray).write_text("stray")
    arguments = ("resnet50-train", f"data={tmp_path}", *TINY_IMAGES, "epochs=2", WITHOUT_TRIALS)
    first, second = solo.json("run", *arguments, "loaders=1,3")["runs"]
    assert first["environment"]["data"].startswith("8 training and 8 validation images in 2 classes")
    assert [epoch["loss"] for epoch in first["epochs"]] == [epoch["loss"] for epoch in second["epochs"]]
    assert {"accuracy", "val_accuracy"} <= first["epochs"][1].keys()
    assert "data_wait_time" in first["metrics"]

    damaged = tmp_path / "train" / "red" / "a.JPG"
    damaged.write_bytes(damaged.read_bytes()[:-40])
    assert solo.run(*arguments, status=1)["message"].startswith(f"{damaged} is a damaged JPEG file")


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_yolos_loss_falls_on_photographs_of_clothes(solo, tmp_path):
    pixels = gzip.decompress((FASHION_MNIST / "t10k-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((FASHION_MNIST / "t10k-labels-idx1-ubyte.gz").read_bytes())[8:]
    generator = random.Random(0)
    for kind in ("images", "labels"):
        (tmp_path / kind / "train").mkdir(parents=True)
    for i in range(64):
        scene, x, y = Image.new("L", (96, 80)), generator.randrange(68), generator.randrange(52)
        scene.paste(Image.frombytes("L", (28, 28), pixels[784 * i : 784 * (i + 1)]), (x, y))
        scene.save(tmp_path / "images" / "train" / f"{i}.jpg")
        (tmp_path / "labels" / "train" / f"{i}.txt").write_text(
            f"{labels[i]} {(x + 14) / 96} {(y + 14) / 80} {28 / 96} {28 / 80}"
        )
    arguments = (
        "yolov5s-train",
        WITHOUT_TRIALS,
        f"data={tmp_path}",
        "size=96",
        "classes=10",
        "batch=16",
        "epochs=12",
    )
    epochs = solo.run(*arguments)["epochs"]
    assert epochs[-1]["loss"] < 0.9 * epochs[0]["loss"]

    (tmp_path / "labels" / "train" / "7.txt").write_text("\n3 48 40 28 28\n")
    assert "7.txt:2: coordinates are shares" in solo.run(*arguments, status=1)["message"]


def test_weights_of_the_wrong_shape_are_named(solo):
    folder = download("google-bert/bert-base-uncased", weights=True)
    message = solo.run("transformer-infer", "model=bert-small", f"weights={folder}", status=1)["message"]
    assert (
        "model.safetensors: embeddings.LayerNorm.weight has the shape [768], but the model needs [512]"
        in message
    )


@pytest.mark.skipif("REGATTA_SHARED" not in os.environ, reason="needs SST-2 in REGATTA_SHARED")
def test_a_fine_tuned_model_scores_what_hugging_face_gets_from_it(solo):
    import transformers

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    sst2 = Path(os.environ["REGATTA_SHARED"]) / "data" / "sst2"
    rows = sorted(
        (line.split("\t") for line in (sst2 / "dev.tsv").read_text().splitlines()),
        key=lambda row: len(row[0]),
    )
    classify = transformers.pipeline("text-classification", download(name, weights=True), device="cpu")
    answers = classify([text for text, _ in rows], batch_size=32)
    right = sum(
        (answer["label"] == "POSITIVE") == (label == "1")
        for answer, (_, label) in zip(answers, rows, strict=True)
    )

    run = solo.run("bert-finetune", f"weights={name}", f"data={sst2}", "epochs=0")
    print(f"Regatta {value(run, 'val_accuracy'):.4f}, Hugging Face {right / len(rows):.4f}")
    assert value(run, "val_accuracy") == pytest.approx(right / len(rows), abs=0.003)
    assert run["environment"]["weights"].startswith(f"{name} (sha256 ")
    assert "throughput" not in run["metrics"]
