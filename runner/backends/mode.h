#pragma once

#include "runner/catalog/catalog.h"
#include "runner/nn/pass.h"
#include "runner/nn/weights.h"

// What the `mode` parameter and its strategy change, apart from capturing, which is in capture.h.
namespace regatta::runner {

// The strategy of a mode. For `tuned` it is the one that is usually best on that kind of device. A device
// that compiles whole graphs is left to do that itself, in every mode.
Strategy UsualStrategy(const Params& params, const Device& device, bool has_images);

// Applies what holds for the whole process, and records the mode.
void ApplyMode(const Context& context);

// Of images and of convolutions' kernels.
at::MemoryFormat ImageLayout(const Context& context);

// For a model on the run's device, laid out as its strategy has it.
Weights NewWeights(const Context& context);

Pass TrainingPass(const Context& context);
Pass InferencePass(const Context& context);

// Calls `work`. If the strategy is fused and the device is CUDA, cuDNN tries its algorithms in that call.
// Batches of other shapes get cuDNN's best guess, so no such trial is ever timed.
void WithCudnnTrials(const Context& context, const std::function<void()>& work);

// Takes one step under WithCudnnTrials, unless capturing the step will do that.
void TakeCudnnTrialStep(const Context& context, Workload& workload);

}  // namespace regatta::runner
