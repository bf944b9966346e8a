import gzip

import pytest
from fleet import FASHION_MNIST


def train(fleet, *arguments, **options):
    return fleet.json("run", "mnist-train", *arguments, "--on", "name=one", **options)["runs"][0]


def curve(run):
    return [
        (epoch["loss"], epoch["accuracy"], epoch["val_loss"], epoch["val_accuracy"])
        for epoch in run["epochs"]
    ]


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_reaches_its_target_and_outlasts_the_stack(fragile):
    job = fragile.json("run", "mnist-train", f"data={FASHION_MNIST}", "--until", "val_accuracy>=0.88")
    (run,) = job["runs"]
    *earlier, last = run["epochs"]
    assert last["val_accuracy"] == run["metrics"]["val_accuracy"]["value"] >= 0.88
    assert all(epoch["val_accuracy"] < 0.88 for epoch in earlier)
    assert run["metrics"]["time_to_target"]["value"] == pytest.approx(
        sum(e["seconds"] for e in run["epochs"])
    )
    assert run["metrics"]["throughput"]["value"] * run["metrics"]["epoch_time"]["value"] == pytest.approx(
        60000
    )

    fragile.cli("down")
    fragile.cli("up")
    assert fragile.json("show", job["job"]) == job


def test_plain_and_gzipped_files_learn_exactly_the_same_from_a_fresh_start(pair, stripes):
    plain = train(pair, "data=stripes", "epochs=2", "batch=32", "threads=1", cwd=stripes.parent)
    for file in list(stripes.iterdir()):
        file.with_suffix(".gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    zipped = train(pair, f"data={stripes}", "epochs=2", "batch=32", "threads=1")
    assert curve(plain) == curve(zipped)
    assert plain["environment"]["data"] == zipped["environment"]["data"]
    assert plain["metrics"]["val_accuracy"]["value"] > 0.9
    # Warm-up alone is enough to learn the stripes, so a model that remembered it would start near zero.
    assert plain["epochs"][0]["loss"] > 1


def test_a_missed_target_is_flagged_and_not_scored(pair, stripes):
    run = train(pair, f"data={stripes}", "epochs=1", "--until", "val_loss<0")
    assert "target-missed" in run["flags"]
    assert "time_to_target" not in run["metrics"]


def test_synthetic_input_reports_speed_only(pair):
    run = train(pair, "--duration", "200ms")
    assert run["metrics"]["throughput"]["unit"] == "images/s"
    assert run["metrics"]["parameters"]["value"] == 225_034
    assert not {"loss", "accuracy", "val_accuracy", "epoch_time"} & run["metrics"].keys()


def test_a_loss_that_is_not_finite_fails_the_run(pair, stripes):
    run = train(pair, f"data={stripes}", "epochs=1", "lr=1e30", status=1)
    assert (run["reason"], run["metrics"]) == ("diverged", {})


def test_a_truncated_file_is_named_once(pair, stripes):
    images = stripes / "train-images-idx3-ubyte"
    images.write_bytes(images.read_bytes()[:1016])
    result = pair.cli("run", "mnist-train", f"data={stripes}", status=1)
    assert (result.stdout + result.stderr).count(
        f"{images} is truncated: it has 1000 of the 470400 bytes"
    ) == 1
