import pytest
import torch
from fleet import value

SHORT = ("threads=1", "--duration", "100ms")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


class Ranker(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.layer = torch.nn.Embedding(50, 16), torch.nn.Linear(16, 4)

    def forward(self, features, ids):
        return {"scores": self.layer(features + self.table(ids))}


def trace(file, seed=0):
    torch.manual_seed(seed)
    model, example = Ranker().eval(), (torch.randn(8, 16), torch.randint(50, (8,)))
    torch.jit.trace(model, example, strict=False).save(file)
    return model, example


def test_a_torchscript_file_travels_to_the_agent_and_is_checked(trusting, tmp_path):
    trace(tmp_path / "ranker.pt")
    run = trusting.run(
        "model", "file=ranker.pt", "input=f32:8x16+i64:8:50", "dtype=bf16", "check=cpu", *SHORT, cwd=tmp_path
    )
    assert (run["params"]["file"], run["environment"]["format"]) == ("ranker.pt", "TorchScript")
    assert 0 < value(run, "output_error") < 0.02
    assert value(run, "throughput") > 0


def test_an_aotinductor_package_is_checked_against_its_reference(trusting, tmp_path):
    trace(tmp_path / "other.pt", seed=1)
    exported = torch.export.export(*trace(tmp_path / "same.pt"))
    torch._inductor.aoti_compile_and_package(exported, package_path=str(tmp_path / "ranker.pt2"))
    job = ("run", "model", "file=ranker.pt2", "input=f32:8x16+i64:8:50", "reference=same.pt,other.pt", *SHORT)
    same, other = trusting.json(*job, cwd=tmp_path, status=1)["runs"]
    assert same["environment"]["format"] == "AOTInductor"
    assert value(same, "output_error") < 1e-5
    assert (other["reason"], other["metrics"]) == ("wrong-output", {})
    wrong_shape = trusting.run(
        "model", "file=ranker.pt2", "input=f32:4x16+i64:4:50", *SHORT, cwd=tmp_path, status=1
    )
    assert wrong_shape["metrics"] == {}


@pytest.mark.parametrize(
    ("file", "shape", "words"),
    [
        ("weights.pt", "f32:8x16", "neither TorchScript nor"),
        ("ranker.pt", "8x16", "bad input '8x16'"),
        ("ranker.pt", "f32:8x16", "'ids'"),
    ],
)
def test_a_wrong_file_or_input_is_named(trusting, tmp_path, file, shape, words):
    torch.save(trace(tmp_path / "ranker.pt")[0].state_dict(), tmp_path / "weights.pt")
    assert (
        words
        in trusting.run("model", f"file={file}", f"input={shape}", *SHORT, cwd=tmp_path, status=1)["message"]
    )
