"""The runner's models, optimisers, tokenizers and decoders against their references."""

from itertools import product

import numpy as np
import pytest
import torch
import torchvision
import transformers
from closeness import assert_close
from downloads import download
from PIL import Image
from safetensors.torch import save_file

TEXT = (
    "Die Größe der Straßenbahnhaltestelle überrascht Österreichs Bürger – „wirklich“, fragte Zoë?\n"  # noqa: RUF001
    "We've   paid $1,299.50 for İstanbul's café; they'll say it's naïve...\t東京タワー 🙂 Привет  мир "
    + "Donaudampfschifffahrt" * 6
    + " e\u0301\u00a0no\u200bbreak end"
)


@pytest.mark.parametrize("mode", ["eager", "graph", "fused+channels-last", "tuned", "compiled"])
def test_resnet50_has_torchvisions_logits_gradients_and_running_statistics(probe, tmp_path, mode):
    model = torchvision.models.resnet50()
    for tensor in model.state_dict().values():
        if tensor.dim() == 1:  # Fresh norms are all ones and zeros, which would hide a swap.
            tensor += torch.rand_like(tensor) / 10
    for name, tensor in model.state_dict().items():
        if name.endswith("bn3.weight"):  # As in a trained network. A new one magnifies each rounding.
            tensor /= 10
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    images, labels = torch.randn(2, 3, 224, 224), torch.tensor([3, 999])
    ours = probe("resnet", mode=mode, images=images, labels=labels)

    assert ours("flop").item() / 2 / 1e9 == pytest.approx(8.18, abs=0.005)
    assert_close(ours("logits"), model.eval()(images))
    if mode == "graph":  # A CPU has no graph of a training step.
        return
    if mode != "eager":
        model.to(memory_format=torch.channels_last)
    loss = torch.nn.functional.cross_entropy(model.train()(images), labels)
    loss.backward()
    assert_close(ours("loss"), loss)
    # Another order of summing puts a few activations on the other side of a ReLU. That alone takes
    # torchvision's gradient for some tensor 1% away from its own in fp64.
    same_order = mode in ("eager", "fused+channels-last")
    gradients = {name: parameter.grad.flatten() for name, parameter in model.named_parameters()}
    for name, gradient in gradients.items():
        assert_close(ours(name), gradient, 1e-3 if same_order else 0.06, name)
    assert_close(torch.cat([ours(name) for name in gradients]), torch.cat(list(gradients.values())), 5e-3)
    assert_close(ours("layer4.2.bn3.running_var"), model.layer4[2].bn3.running_var)


@pytest.mark.parametrize(
    ("family", "mode"),
    [*product(["bert", "distilbert", "roberta"], ["eager", "tuned"]), ("bert", "compiled")],
)
def test_text_classifiers_have_hugging_faces_loss_and_gradients(probe, tmp_path, family, mode):
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 99}
    config = transformers.AutoConfig.for_model(family, num_labels=3, initializer_range=0.1, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(tmp_path)
    mask = (torch.arange(9) < torch.tensor([[9], [5]])).long()
    ids = torch.randint(5, 99, (2, 9)).masked_fill(mask == 0, config.pad_token_id)
    labels = torch.tensor([2, 0])
    ours = probe("classifier", mode=mode, ids=ids, mask=mask, labels=labels)

    loss = model(input_ids=ids, attention_mask=mask, labels=labels).loss
    loss.backward()
    assert_close(ours("loss"), loss)
    for name, parameter in model.named_parameters():
        assert_close(ours(name.removeprefix(f"{family}.")), parameter.grad, 1e-3, name)


@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        "distilbert/distilbert-base-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_pretrained_encoders_have_hugging_faces_hidden_states(probe, name):
    folder = download(name, weights=True)
    batch = transformers.AutoTokenizer.from_pretrained(folder)(
        [TEXT, "Guten Morgen!"], padding=True, return_tensors="pt"
    )
    reference = transformers.AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    real = batch["attention_mask"].bool()
    for mode in (
        "eager",
        "graph",
        "tuned",
        *(["fused+blas", "compiled"] if name.startswith("google-bert/") else []),
    ):
        ours = probe("encoder", folder, mode, ids=batch["input_ids"], mask=batch["attention_mask"])
        assert_close(ours("hidden").view(reference.shape)[real].flatten(), reference[real], name=mode)


def test_tuned_dropout_drops_a_tenth_independently_and_keeps_the_mean(probe):
    dropped = probe("drop", mode="tuned", x=torch.ones(999, 1001))("dropped")
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    zero = dropped == 0
    assert zero.double().mean() == pytest.approx(0.1, abs=0.0015)
    for lag in range(1, 9):
        assert (zero[lag:] & zero[:-lag]).double().mean() == pytest.approx(0.01, abs=0.0005)


@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        "google-bert/bert-base-multilingual-cased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_token_ids_are_hugging_faces(probe, tmp_path, name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(download(name))
    (tmp_path / "text").write_text(TEXT)
    assert probe("tokenize", name)("ids").tolist() == [*tokenizer(TEXT)["input_ids"], tokenizer.pad_token_id]


@pytest.mark.parametrize("name", ["sgd", "nesterov", "adamw"])
@pytest.mark.parametrize("mode", ["eager", "graph", "tuned", "compiled"])
def test_optimisers_step_as_pytorchs_do(probe, name, mode):
    matrix = torch.randn(4, 5, 3, 3)
    ours = probe("optimize", name, mode, matrix=matrix)
    if name == "adamw":
        optimizer = torch.optim.AdamW([matrix], lr=0.1, weight_decay=0.1)
    else:
        optimizer = torch.optim.SGD(
            [matrix], lr=0.1, momentum=0.9, weight_decay=0.1, nesterov=name == "nesterov"
        )
    for step in range(5):
        optimizer.param_groups[0]["lr"] = 0.1 / (step + 1)
        matrix.grad = matrix.sin()
        optimizer.step()
    assert_close(ours("matrix"), matrix, 1e-6)


@pytest.mark.parametrize(
    ("mode", "file", "size"),
    [
        ("RGB", "a.jpg", (123, 77)),
        ("L", "a.JPEG", (123, 77)),
        ("CMYK", "a.jpg", (123, 77)),
        ("RGB", "a.png", (17, 11)),
        ("P", "a.PNG", (123, 77)),
        ("RGBA", "a.png", (123, 77)),
    ],
)
def test_images_decode_and_scale_as_pillow_does_it(probe, tmp_path, mode, file, size):
    noise = np.random.default_rng(0).integers(0, 256, (9, 9, 3), dtype=np.uint8)
    Image.fromarray(noise).resize(size).convert(mode).save(tmp_path / file)
    reference = Image.open(tmp_path / file).convert("RGB").resize((40, 30), Image.Resampling.BILINEAR)
    assert (
        np.abs(
            probe("decode", tmp_path / file)("pixels").numpy() - np.array(reference)[:, ::-1].flatten()
        ).max()
        <= 2
    )
