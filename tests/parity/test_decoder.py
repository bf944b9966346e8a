"""The language model against transformers."""

import json

import pytest
import torch
import transformers
from closeness import assert_close
from downloads import download

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M"
KERNELS = "fused+kernels"
SIZES = {"hidden_size": 96, "intermediate_size": 160, "num_hidden_layers": 2, "vocab_size": 203}
SIZES |= {"num_attention_heads": 6, "num_key_value_heads": 2, "initializer_range": 0.1}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "original_max_position_embeddings": 32,
}
FAMILIES = {
    "llama": {"rope_parameters": LLAMA3_ROPE | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}},
    "qwen2": {"tie_word_embeddings": True},
    "mistral": {"head_dim": 32, "rope_parameters": {"rope_type": "linear", "rope_theta": 1e4, "factor": 2.0}},
}


def small_model(family, folder):
    config = transformers.AutoConfig.for_model(family, **SIZES, **FAMILIES[family])
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for tensor in model.state_dict().values():
        if tensor.dim() == 1:  # Fresh norms and biases are all ones and zeros, which would hide a swap.
            tensor += torch.randn_like(tensor) / 5
    model.save_pretrained(folder, max_shard_size="200KB")
    return model


def generate(probe, folder, mode, ids, output, dtype="fp32", quant="none"):
    """The tokens, and the logits that each was chosen from."""
    ours = probe("generate", f"{dtype} {quant} {output} {folder}", mode, ids=ids)
    return ours("tokens").long().view(len(ids), output), ours("logits").view(len(ids), output, -1)


def logits_without_cache(model, ids, tokens):
    with torch.no_grad():
        return model(torch.cat([ids, tokens[:, :-1]], 1), use_cache=False).logits[:, ids.size(1) - 1 :]


@pytest.mark.parametrize("mode", ["eager", KERNELS])
def test_smollm2_has_transformers_logits_and_its_64_greedy_tokens(probe, mode):
    folder = download(SMOLLM2, weights=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer("A regatta is a series of boat races. The oldest one", return_tensors="pt")["input_ids"]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens, logits = generate(probe, folder, mode, ids, 64)
    reference = logits_without_cache(model, ids, tokens)
    assert tokens.tolist() == reference.argmax(-1).tolist()
    assert (logits - reference).abs().max() <= 1e-4 * reference.abs().max()
    assert_close(logits.flatten(), reference)


@pytest.mark.parametrize(
    ("family", "mode"),
    [*((family, mode) for family in FAMILIES for mode in ("eager", KERNELS)), ("qwen2", "compiled")],
)
def test_decoding_with_the_cache_equals_transformers_without_one(probe, tmp_path, family, mode):
    model = small_model(family, tmp_path)
    ids = torch.randint(203, (2, 201))  # More tokens than one pass of the prefill takes.
    tokens, logits = generate(probe, tmp_path, mode, ids, 6)
    assert_close(logits.flatten(), logits_without_cache(model, ids, tokens))


def rounded(weight, quant):
    """Each weight at its nearest step, as docs/language-models.md defines them."""
    if quant == "int8":
        scale = (weight.abs().amax(1, keepdim=True) / 127).bfloat16().float()
        return (weight / scale).round().clamp(-127, 127) * scale
    groups = weight.unflatten(1, (-1, 32))
    low, high = groups.amin(2, keepdim=True), groups.amax(2, keepdim=True)
    scale = ((high - low) / 15).bfloat16().float()
    zero = (low + 8 * scale).bfloat16().float()
    return (((groups - zero) / scale).round().clamp(-8, 7) * scale + zero).flatten(1)


@pytest.mark.parametrize("mode", ["eager", KERNELS])
@pytest.mark.parametrize(("family", "quant"), [("llama", "int8"), ("qwen2", "int4")])
def test_quantised_weights_give_the_logits_of_the_same_weights_rounded(probe, tmp_path, family, quant, mode):
    model = small_model(family, tmp_path)
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Linear):
            module.weight.data = rounded(module.weight.data, "int8" if name == "lm_head" else quant)
    ids = torch.randint(203, (2, 21))
    tokens, logits = generate(probe, tmp_path, mode, ids, 4, quant=quant)
    assert_close(logits.flatten(), logits_without_cache(model, ids, tokens))


@pytest.mark.parametrize("mode", ["eager", KERNELS])
@pytest.mark.parametrize(("dtype", "tolerance"), [("bf16", 0.05), ("fp16", 0.01)])
def test_sixteen_bit_weights_stay_near_fp32(probe, tmp_path, dtype, tolerance, mode):
    model = small_model("qwen2", tmp_path)
    ids = torch.randint(203, (1, 55))
    tokens, logits = generate(probe, tmp_path, mode, ids, 4, dtype=dtype)
    assert_close(logits.flatten(), logits_without_cache(model, ids, tokens), tolerance)


def test_a_config_of_transformers_4_gives_the_same_positions(probe, tmp_path):
    model = small_model("llama", tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    rope = config.pop("rope_parameters")
    config |= {"rope_theta": rope.pop("rope_theta"), "rope_scaling": rope, "head_dim": None}
    (tmp_path / "config.json").write_text(json.dumps(config))
    ids = torch.randint(203, (1, 70))
    tokens, logits = generate(probe, tmp_path, KERNELS, ids, 2)
    assert_close(logits.flatten(), logits_without_cache(model, ids, tokens))


class Adapted(torch.nn.Module):
    def __init__(self, base, down, up):
        super().__init__()
        self.base, self.down, self.up = base, torch.nn.Parameter(down), torch.nn.Parameter(up)

    def forward(self, x):
        return self.base(x) + 2 * x @ self.down.T @ self.up.T


@pytest.mark.parametrize(
    ("family", "rank", "mode"),
    [("llama", 0, "eager"), ("llama", 0, "fused"), ("qwen2", 0, "fused"), ("qwen2", 4, "fused")],
)
def test_training_has_transformers_loss_and_gradients(probe, tmp_path, family, rank, mode):
    model = small_model(family, tmp_path)
    ids = torch.randint(203, (2, 150))
    ours = probe("train-decoder", str(rank), mode, ids=ids)
    trained = {} if rank else dict(model.named_parameters())
    for name, module in list(model.model.layers.named_modules(prefix="model.layers")):
        if rank and isinstance(module, torch.nn.Linear):
            down = ours(f"initial.{name}.lora_A.weight").float().view(rank, -1)
            adapted = Adapted(module, down, ours(f"initial.{name}.lora_B.weight").float().view(-1, rank))
            model.set_submodule(name, adapted)
            trained |= {f"{name}.lora_A.weight": adapted.down, f"{name}.lora_B.weight": adapted.up}
    loss = model(ids, labels=ids).loss
    loss.backward()
    assert_close(ours("loss"), loss)
    assert len(trained) > 20
    for name, parameter in trained.items():
        assert_close(ours(name), parameter.grad, 1e-3, name)


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_a_lone_tokenizer_json_gives_hugging_faces_ids(probe, tmp_path, name):
    text = "Größe isn't 東京, said Zoë.\nThe end " * 40
    tokenizer = transformers.AutoTokenizer.from_pretrained(download(name))
    expected = [*tokenizer(text)["input_ids"], tokenizer.pad_token_id]
    tokenizer(
        "short", truncation=True, padding="max_length", max_length=8
    )  # It is saved with these settings.
    tokenizer.backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "text").write_text(text)
    assert probe("tokenize", tmp_path)("ids").tolist() == expected
