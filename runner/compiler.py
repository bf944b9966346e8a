"""Compiles the runner's own step with Inductor, for `mode=compiled`.

The step is C++ that calls PyTorch's operators, so it is traced where those are dispatched. It takes no
arguments and returns nothing: it reads tensors that exist already, and writes its results into others.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

torch: Any = import_module("torch")


def turn_constants_into_inputs(module: Any) -> list[Any]:
    """Returns the tensors that the traced step found in place, which the graph now takes as its arguments.

    Inductor would otherwise assume that they never change. Weights that are packed for oneDNN never do, and
    it knows them only as constants.
    """
    graph = module.graph
    tensors: list[Any] = []
    placeholders: dict[int, Any] = {}
    last = None
    for node in list(graph.find_nodes(op="get_attr")):
        tensor = getattr(module, node.target)
        if tensor.is_mkldnn:
            continue
        if id(tensor) not in placeholders:
            with graph.inserting_after(last) if last else graph.inserting_before():
                last = placeholders[id(tensor)] = graph.placeholder(f"tensor{len(tensors)}")
            tensors.append(tensor.detach())
        node.replace_all_uses_with(placeholders[id(tensor)])
        graph.erase_node(node)
    # Inductor would take a module's buffers for inputs too, so the constants become plain attributes.
    constants = {node.target: getattr(module, node.target) for node in graph.find_nodes(op="get_attr")}
    for name, _ in [*module.named_buffers(), *module.named_parameters()]:
        delattr(module, name)
    vars(module).update(constants)
    module.recompile()
    return tensors


def compile_step(step: Callable[[], None]) -> Callable[[], None]:
    """Returns a function that does what `step` does. The step runs twice on the way."""

    def traced() -> tuple[()]:
        step()
        return ()

    module = import_module("torch.fx.experimental.proxy_tensor").make_fx(traced)()
    tensors = turn_constants_into_inputs(module)
    # The trace holds the backward pass already.
    with torch.no_grad():
        function = import_module("torch._inductor").compile(module, tensors)

    def compiled() -> None:
        with torch.no_grad():
            function(*tensors)

    compiled()  # Its first call still tunes kernels.
    return compiled
