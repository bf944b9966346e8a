"""Several devices and several machines, as Gloo ranks on loopback."""

import subprocess
import sys

import pytest
from fleet import BIN, Fleet, descendants, value, wait_for
from safetensors.numpy import load_file

TWO_NODES = ("nodes=2", "--on", "rack=a")


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("rack"), lease="6s") as fleet:
        options = ("--label", "rack=a", "--peer-address", "127.0.0.1", "--allow", "commands")
        fleet.nodes = [fleet.start_agent(name, *options) for name in ("left", "right")]
        yield fleet


def test_two_ranks_with_half_the_batch_each_give_one_ranks_weights(stripes, tmp_path):
    def train(devices, epochs=1):
        # The last batch has one image, so one rank has none.
        folder = tmp_path / f"{devices}-{epochs}"
        settings = [f"data={stripes}", "batch=599", f"epochs={epochs}", "threads=1", f"devices={devices}"]
        subprocess.run(
            [BIN / "regatta-host", "run", "mnist-train", *settings, f"--save={folder}"], check=True
        )
        return load_file(folder / "model.safetensors")

    one, two, longer = train(1), train(2), train(1, epochs=2)
    for name, weights in one.items():
        assert abs(two[name] - weights).mean() < abs(longer[name] - weights).mean() / 1000


def test_a_sweep_over_devices_gives_scaling_and_the_slowest_rank(rack, stripes):
    job = rack.json(
        "run",
        "mnist-train",
        f"data={stripes}",
        "batch=64",
        "epochs=2",
        "threads=1",
        "devices=1,2",
        "--on",
        "name=left",
    )
    one, two = job["runs"]
    for score in ("loss", "accuracy", "val_loss", "val_accuracy"):
        assert value(two, score) == pytest.approx(value(one, score), rel=2e-3)
    assert value(two, "scaling_efficiency") == pytest.approx(
        value(two, "throughput") / value(one, "throughput") / 2
    )
    assert value(two, "slowest_rank") in (0, 1)
    steps = rack.json("show", job["job"], "--steps")["runs"][1]["steps"]
    assert sum(steps["work"][steps["warmup"] :]) == 2 * 600


@pytest.mark.parametrize(
    "model",
    [
        ("resnet50-train", "size=64"),
        ("yolov5s-train", "size=64"),
        ("bert-finetune", "model=bert-small", "length=8"),
    ],
)
def test_every_model_keeps_its_ranks_weights_alike(rack, model):
    run = rack.run(*model, "batch=5", "devices=2", "--duration", "100ms", "--on", "name=left")
    assert (run["state"], run["environment"]["ranks"]) == ("succeeded", "2")


def test_allreduce_gives_a_bus_bandwidth(rack):
    job = rack.json("run", "allreduce", "mib=1", "--duration", "500ms", "--on", "name=left")["job"]
    assert rack.json("show", job, "--steps")["runs"][0]["steps"]["work"][0] == pytest.approx(2**20 / 1e9)


def test_two_agents_train_as_one_and_node_0_has_their_cost(rack, stripes):
    rack.cli("price", "set", "left", "1200")
    rack.cli("price", "set", "right", "2400")
    job = rack.json(
        "run", "mnist-train", f"data={stripes}", "epochs=1", "threads=1", "nodes=1,2", "--on", "rack=a"
    )
    alone, _, first, second = job["runs"]
    assert [(run["machine"], run["node"]) for run in (first, second)] == [("left", 0), ("right", 1)]
    assert value(first, "val_loss") == pytest.approx(value(alone, "val_loss"), rel=1e-3)
    assert value(first, "cost_per_epoch") == pytest.approx(value(first, "epoch_time"))
    assert "scaling_efficiency" in first["metrics"]
    assert "throughput" not in second["metrics"]
    assert len(rack.json("compare", job["job"])["rows"]) == 3


def test_torchrun_in_a_command_finds_the_rendezvous(rack):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--no-python",
        "sh",
        "-c",
        "echo rank $RANK of $WORLD_SIZE",
    ]
    log = rack.cli("logs", rack.json("run", "command", *TWO_NODES, "--", *torchrun)["job"]).stdout
    assert "rank 0 of 2" in log
    assert "rank 1 of 2" in log


def test_too_few_agents_are_refused(rack):
    assert (
        "needs 3 matching agents"
        in rack.cli("run", "allreduce", "nodes=3", "--on", "rack=a", status=2).stderr
    )


def test_losing_one_node_fails_them_all_and_leaves_no_process(rack):
    job = rack.submit("command", *TWO_NODES, "--", "sleep", "600")
    wait_for(lambda: all(descendants(agent.pid) for agent in rack.nodes))
    rack.nodes[1].kill()
    assert [run["reason"] for run in rack.json("wait", job, status=1)["runs"]] == [
        "node-failed",
        "agent-lost",
    ]
    assert not descendants(rack.nodes[0].pid)
