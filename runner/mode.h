#pragma once

#include "runner/catalog.h"
#include "runner/nn/weights.h"

// What the `mode` parameter changes, apart from `graph`'s capturing, which is in capture.h.
namespace regatta::runner {

// Whether the runner picks its own operators. A device that compiles whole graphs is left to do that itself.
bool IsTuned(const Context& context);

// Applies what holds for the whole process, and records the mode.
void ApplyMode(const Context& context);

// Of images and of convolutions' kernels.
at::MemoryFormat ImageLayout(const Context& context);

// For a model on the run's device, laid out as its mode has it.
Weights NewWeights(const Context& context);

// For a tuned workload on CUDA, takes one step in which cuDNN tries its algorithms. Batches of other shapes
// get cuDNN's best guess, so no trial is ever timed.
void Rehearse(const Context& context, Workload& workload);

}  // namespace regatta::runner
