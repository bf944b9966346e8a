"""The runner's YOLOv5s against Ultralytics' code, as PyPI's `yolov5` packages it."""

import sys
from importlib.machinery import ModuleSpec
from unittest import mock

import pytest
import torch
import yaml
from closeness import assert_close
from downloads import unpacked_wheel
from packaging.version import Version
from safetensors.torch import save_file

WHEEL = ("yolov5==7.0.14", "67d0e3f7cb055cc7ff0c9d66fc993577f7394ca83a16ab097c0343ee4db3ca4b")
# The package imports these for plots, videos and downloads. Its model and its loss use none of them.
UNUSED = """cv2 pandas requests matplotlib matplotlib.pyplot pkg_resources ultralytics ultralytics.utils
    ultralytics.utils.checks yolov5.helpers yolov5.utils.dataloaders
    yolov5.utils.downloads yolov5.utils.plots"""
SIDE = 128
# An image's index, a class, and a box. They cover each stride, an edge, and two objects in one cell.
OBJECTS = torch.tensor(
    [
        [0, 3, 0.52, 0.47, 0.9, 0.8],
        [0, 79, 0.03, 0.98, 0.06, 0.04],
        [1, 7, 0.41, 0.55, 0.3, 0.2],
        [1, 0, 0.42, 0.54, 0.25, 0.4],
        [1, 12, 0.8, 0.2, 0.1, 0.15],
    ]
)


@pytest.fixture
def reference(monkeypatch, tmp_path):
    """The model, and its loss with the gains that train.py would set."""
    folder = unpacked_wheel(*WHEEL)
    monkeypatch.setattr(sys, "path", [str(folder), *sys.path])
    monkeypatch.setenv("YOLOV5_CONFIG_DIR", str(tmp_path))
    for name in UNUSED.split():
        monkeypatch.setitem(sys.modules, name, mock.MagicMock(__spec__=ModuleSpec(name, None)))
    sys.modules["pkg_resources"].parse_version = Version
    from yolov5.models.yolo import DetectionModel
    from yolov5.utils.loss import ComputeLoss

    torch.manual_seed(0)
    model = DetectionModel(folder / "yolov5/models/yolov5s.yaml").train()
    model.hyp = yaml.safe_load((folder / "yolov5/data/hyps/hyp.scratch-low.yaml").read_text())
    model.hyp["obj"] *= (SIDE / 640) ** 2
    return model, ComputeLoss(model)


@pytest.mark.parametrize("mode", ["eager", "tuned"])
def test_yolov5s_has_ultralytics_outputs_losses_and_gradients(probe, reference, tmp_path, mode):
    model, compute_loss = reference
    for name, tensor in model.state_dict().items():
        if (
            ".bn." in name and tensor.dim() == 1
        ):  # Fresh norms are all ones and zeros, which would hide a swap.
            tensor += torch.rand_like(tensor) / 10
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    images = torch.rand(2, 3, SIDE, SIDE)
    ours = probe("yolo", mode=mode, images=images, objects=OBJECTS)

    grids = model(images)
    for level, grid in enumerate(grids):
        assert_close(ours(f"grid{level}"), grid)
    loss, parts = compute_loss(grids, OBJECTS)
    assert parts.min() > 0
    for own, theirs in zip(ours("parts"), parts, strict=True):
        assert_close(own, theirs)
    (loss / len(images)).backward()
    for name, parameter in model.named_parameters():
        assert_close(ours(name), parameter.grad, 1e-3 if mode == "eager" else 1e-2, name)
    assert_close(ours("model.23.cv3.bn.running_var"), model.model[23].cv3.bn.running_var)
