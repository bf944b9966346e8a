#pragma once

#include <functional>

#include "runner/catalog/catalog.h"
#include "runner/nn/weights.h"

// For a strategy that captures. A computation runs as it is the first time that it meets inputs of some
// shapes, and is then captured for them, which counts as compiling. `mode=tuned` captures only the first
// shapes, and leaves others as they are. A computation must start ForwardFlop from zero, which a replay
// restores. A replay's outputs last until the next call.
namespace regatta::runner {

using Computation = std::function<Tensors(const Tensors&)>;

// Compiled code, a CUDA graph, or else a TorchScript trace in which the weights are constants. Unless the
// strategy captures, it is the computation itself.
Computation CaptureInference(const Context& context, const Weights& weights, Computation computation);

// Compiled code or a CUDA graph. Anything else is `unsupported`. `state` is all that the computation writes
// to.
Computation CaptureTraining(const Context& context, Tensors state, Computation computation);

}  // namespace regatta::runner
