#pragma once

#include <functional>

#include "runner/catalog.h"
#include "runner/nn/weights.h"

// For `mode=graph`. A computation runs as it is the first time that it meets inputs of some shapes, and is
// then captured for them, which counts as compiling. It must start ForwardFlop from zero, which a replay
// restores. A replay's outputs last until the next call.
namespace regatta::runner {

using Computation = std::function<Tensors(const Tensors&)>;

// Whether the runner captures, as it need not where the device gathers each step into a graph anyway.
bool Captures(const Context& context);

// A CUDA graph, or else a TorchScript trace in which the weights are constants. Unless the runner captures,
// it is the computation itself.
Computation CaptureInference(const Context& context, const Weights& weights, Computation computation);

// A CUDA graph. Elsewhere it is `unsupported`. Null unless the runner captures.
Computation CaptureTraining(const Context& context, Computation computation);

}  // namespace regatta::runner
