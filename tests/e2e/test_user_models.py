import json

import pytest
import torch
import transformers
from downloads import download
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
        ("weights.pt", "f32:8x16", "is not ONNX, TorchScript,"),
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


def test_a_torch_export_file_brings_its_own_inputs(trusting, tmp_path):
    model, example = trace(tmp_path / "same.pt")
    batch = torch.export.Dim("batch")
    exported = torch.export.export(model, example, dynamic_shapes=({0: batch}, {0: batch}))
    torch.export.save(exported, tmp_path / "ranker.pt2")
    run = trusting.run("model", "file=ranker.pt2", "batch=20", "reference=same.pt", *SHORT, cwd=tmp_path)
    assert (run["environment"]["format"], run["environment"]["input"]) == ("torch.export", "f32:20x16+i64:20")
    assert value(run, "output_error") < 1e-6


def test_an_onnx_file_gives_its_shapes_and_its_provider_is_recorded(trusting):
    file = (
        f"file={download('Xenova/all-MiniLM-L6-v2', 'onnx/model_quantized.onnx')}/onnx/model_quantized.onnx"
    )
    run = trusting.run("model", file, "batch=2", "length=9", *SHORT)
    assert run["environment"]["input"] == "i64:2x9+i64:2x9+i64:2x9"
    assert (run["environment"]["format"], run["environment"]["provider"]) == ("ONNX", "CPUExecutionProvider")
    assert value(run, "throughput") > 0
    assert "takes 3 inputs" in trusting.run("model", file, "input=i64:2x9", *SHORT, status=1)["message"]
    assert trusting.run("model", file, "dtype=bf16", *SHORT)["reason"] == "unsupported"


def test_a_model_under_load_is_padded_only_if_its_batch_is_fixed(trusting, tmp_path):
    class Fixed(torch.nn.Module):
        def forward(self, x):
            return x.reshape(4, 16).sum(1)

    for name, model in [("open.pt", torch.nn.Linear(16, 2)), ("fixed.pt", Fixed())]:
        torch.jit.trace(model, torch.randn(4, 16)).save(tmp_path / name)
        run = trusting.run(
            "model", f"file={name}", "input=f32:4x16", "rate=100", "requests=20", *SHORT, cwd=tmp_path
        )
        assert run["distributions"]["latency"]["count"] == 20
        assert value(run, "throughput") == pytest.approx(value(run, "request_rate"))
        assert any("padded" in each for each in run["assumptions"]) == (name == "fixed.pt")


def test_a_damaged_onnx_file_is_named(trusting, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x07\x12\x40pytorch")
    run = trusting.run("model", "file=cut.onnx", *SHORT, cwd=tmp_path, status=1)
    assert run["reason"] == "bad-input"
    assert "ONNX Runtime cannot run cut.onnx" in run["message"]


def layers(*prefixes):
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    return {f"{prefix}_{name}": size for prefix in prefixes for name, size in sizes.items()}


@pytest.mark.parametrize(
    ("architecture", "settings", "shapes"),
    [
        (
            "ViTForImageClassification",
            {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32},
            "f32:2x3x32x32",
        ),
        (
            "WhisperForConditionalGeneration",
            {"d_model": 8, "max_source_positions": 20, **layers("encoder", "decoder")},
            "f32:2x80x40+i64:2x7",
        ),
        ("T5ForConditionalGeneration", {"d_model": 8, "d_ff": 8, "num_layers": 1}, "i64:2x7+i64:2x7"),
    ],
)
def test_a_transformers_model_gets_inputs_from_its_configuration(
    trusting, tmp_path, architecture, settings, shapes
):
    model_class = getattr(transformers, architecture)
    model = model_class(model_class.config_class(**settings))
    model.save_pretrained(tmp_path)
    length = ["length=7"] if "i64" in shapes else []
    run = trusting.run("model", f"hub={tmp_path}", "batch=2", *length, "dtype=bf16", "check=cpu", *SHORT)
    assert (run["environment"]["architecture"], run["environment"]["input"]) == (architecture, shapes)
    assert value(run, "parameters") == model.num_parameters()
    assert 0 < value(run, "output_error") < 0.05


def test_code_in_a_models_folder_never_runs(trusting, tmp_path):
    transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=8, n_layer=1, n_head=2)).save_pretrained(
        tmp_path
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    config = json.loads((tmp_path / "config.json").read_text())
    config |= {"architectures": ["Own"], "auto_map": {"AutoConfig": "own.OwnConfig", "AutoModel": "own.Own"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert trusting.run("model", f"hub={tmp_path}", *SHORT)["environment"]["architecture"] == "GPT2Model"
    (tmp_path / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    assert "is never run" in trusting.run("model", f"hub={tmp_path}", *SHORT, status=1)["message"]
    assert not (tmp_path / "ran").exists()
