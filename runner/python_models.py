"""Gives the runner the models that only Python can load: those of transformers, and torch.export files.

They reach it as two operators of PyTorch's, which runner/nn/python_model.cc calls.
"""

import os
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

torch: Any = import_module("torch")
pytree: Any = import_module("torch.utils._pytree")

USUAL_LENGTH = 128
USUAL_IMAGE_SIZE = 224
USUAL_AUDIO_SAMPLES = 10 * 16_000
Report = Callable[..., None]


class ModelError(Exception):
    """A cause that the user can act on."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Model:
    """A module and an example of its arguments, whose tensors a call replaces in order."""

    def __init__(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.module = module
        self.leaves, self.structure = pytree.tree_flatten((args, kwargs))
        self.example = [leaf.detach().cpu() for leaf in self.leaves if torch.is_tensor(leaf)]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        given = iter(inputs)
        leaves = [next(given) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        args, kwargs = pytree.tree_unflatten(leaves, self.structure)
        return [leaf for leaf in pytree.tree_leaves(self.module(*args, **kwargs)) if torch.is_tensor(leaf)]


def token_ids(config: Any, batch: int, length: int) -> Any:
    limits = [getattr(config, name, None) for name in ("max_position_embeddings", "max_target_positions")]
    most = min((limit for limit in limits if limit and limit > 0), default=None)
    if most and length > most:
        raise ModelError("bad-input", f"the model takes at most {most} tokens, not length={length}")
    # The lowest and the highest ids are usually markers, to which some models give a meaning.
    size = (batch, length or min(USUAL_LENGTH, most or USUAL_LENGTH))
    ids = torch.randint(config.vocab_size // 4, config.vocab_size // 2 + 1, size)
    if isinstance(end := getattr(config, "eos_token_id", None), int) and end < config.vocab_size:
        ids[:, -1] = end  # Some classifiers read their result there.
    return ids


def pixels(config: Any, batch: int) -> Any:
    size = getattr(config, "image_size", USUAL_IMAGE_SIZE)
    frames = [config.num_frames] if hasattr(config, "num_frames") else []
    sides = [size, size] if isinstance(size, int) else size
    return torch.randn(batch, *frames, getattr(config, "num_channels", 3), *sides)


def inputs_for(module: Any, batch: int, length: int) -> dict[str, Any]:
    """Random inputs of the shapes that the model's configuration implies."""
    config, main = module.config, module.main_input_name
    encoder = getattr(config, "encoder", config)
    if hasattr(config, "text_config") and hasattr(config, "vision_config"):
        text = token_ids(config.text_config, batch, length)
        return {"input_ids": text, "pixel_values": pixels(config.vision_config, batch)}
    if main == "input_ids":
        tensor = token_ids(encoder, batch, length)
    elif main == "pixel_values":
        tensor = pixels(encoder, batch)
    elif main == "input_features" and hasattr(encoder, "num_mel_bins"):  # Whisper halves its frames.
        tensor = torch.randn(batch, encoder.num_mel_bins, 2 * encoder.max_source_positions)
    elif main == "input_values" and hasattr(encoder, "num_mel_bins"):
        tensor = torch.randn(batch, encoder.max_length, encoder.num_mel_bins)
    elif main == "input_values":
        tensor = torch.randn(batch, USUAL_AUDIO_SAMPLES)
    else:
        raise ModelError("unsupported", f"no input is known for the {main} of a {config.model_type} model")
    decoder = getattr(config, "decoder", config)
    # A detector is an encoder and a decoder too, but has no tokens.
    if getattr(config, "is_encoder_decoder", False) and hasattr(decoder, "vocab_size"):
        return {main: tensor, "decoder_input_ids": token_ids(decoder, batch, length)}
    return {main: tensor}


def architecture_of(transformers: Any, folder: str) -> Any:
    """Only classes of transformers itself, never one that the model's files name with `auto_map`."""
    settings, _ = transformers.PretrainedConfig.get_config_dict(folder)
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ModelError(
            "bad-input",
            f"transformers {transformers.__version__} has no model of the type "
            f"{settings.get('model_type')!r}, and code from a model's repository is never run",
        )
    if "quantization_config" in settings:  # Its loaders may fetch code.
        raise ModelError("bad-input", "this checkpoint is quantised; name the original")
    named = getattr(transformers, str((settings.get("architectures") or [""])[0]), None)
    is_model = isinstance(named, type) and issubclass(named, transformers.PreTrainedModel)
    return named if is_model else transformers.AutoModel


def load_pretrained(folder: str, device: str, dtype: Any, batch: int, length: int, report: Report) -> Model:
    if not find_spec("transformers"):
        raise ModelError("unsupported", "hub= needs the package `transformers` in this runtime's Python")
    # The runner has fetched the configuration and the weights. Nothing else is to be fetched.
    os.environ |= {"HF_HUB_OFFLINE": "1", "USE_HUB_KERNELS": "0", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    transformers = import_module("transformers")
    module = architecture_of(transformers, folder).from_pretrained(
        folder, trust_remote_code=False, use_safetensors=True
    )
    module = module.to(device, dtype).eval()
    module.config.use_cache = False
    inputs = inputs_for(module, batch or 1, length)
    if length and not any(name.endswith("input_ids") for name in inputs):
        raise ModelError("bad-input", "this model takes no tokens, and so no length; give its shape in input")
    report(
        environment={"architecture": type(module).__name__, "transformers": transformers.__version__},
        metrics={"parameters": {"value": module.num_parameters(), "unit": "count"}},
    )

    def forward(**given: Any) -> Any:
        return module(**{name: x.to(dtype) if x.is_floating_point() else x for name, x in given.items()})

    return Model(forward, (), inputs)


def load_exported(file: str, device: str, batch: int) -> Model:
    with Path(file).open("rb") as stream:  # Given a name, it would insist on .pt2.
        program = torch.export.load(stream)
    if not program.example_inputs:
        raise ModelError("bad-input", f"{file} was saved without its example inputs")
    args, kwargs = program.example_inputs
    program = import_module("torch.export.passes").move_to_device_pass(program, device)
    model = Model(program.module(), args, kwargs)
    if batch and model.example:
        samples = model.example[0].shape[:1]
        model.example = [
            x[torch.arange(batch) % len(x)] if x.shape[:1] == samples else x for x in model.example
        ]
    return model


def register_operators(report: Report, report_exception: Callable[[Exception, str], None]) -> Any:
    """Returns what keeps them registered."""
    models: list[Model] = []

    def reported(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except Exception as error:
                report_exception(error, error.reason if isinstance(error, ModelError) else "bad-input")
                raise

        return call

    def call_model(number: int, inputs: list[Any]) -> list[Any]:
        try:
            return models[number](inputs)
        except Exception as error:
            shapes = " and ".join("x".join(map(str, x.shape)) for x in inputs)
            hint = "; an export takes only its example's shapes, unless it has dynamic_shapes"
            message = f"the model failed on inputs of {shapes}: {error}{hint * ('Guard' in str(error))}"
            raise ModelError("bad-input", message) from error

    def load(path: str, pretrained: bool, device: str, dtype: Any, batch: int, length: int) -> Any:
        if pretrained:
            models.append(load_pretrained(path, device, dtype, batch, length, report))
        else:
            models.append(load_exported(path, device, batch))
        return len(models) - 1, models[-1].example

    library = torch.library.Library("regatta", "DEF")
    library.define(
        "load_model(str path, bool pretrained, str device, ScalarType dtype, int batch, int length)"
        " -> (int, Tensor[])"
    )
    library.define("call_model(int model, Tensor[] inputs) -> Tensor[]")
    library.impl("load_model", reported(load), "CompositeImplicitAutograd")
    library.impl("call_model", reported(call_model), "CompositeImplicitAutograd")
    return library
