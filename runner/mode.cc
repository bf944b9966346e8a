#include "runner/mode.h"

#include <ATen/Context.h>

#include "runner/host_memory.h"

namespace regatta::runner {

bool IsTuned(const Context& context) {
  return context.params.Is("mode", "tuned") && !context.device.defers();
}

void ApplyMode(const Context& context) {
  if (context.params.Has("mode")) context.events.Environment("mode", context.params.Word("mode"));
  if (!IsTuned(context)) return;
  if (context.device.torch().is_cpu()) ReuseHostMemory();
  if (context.device.torch().is_cuda()) at::globalContext().setBenchmarkCuDNN(true);
}

Weights NewWeights(const Context& context) {
  const c10::Device device = context.device.torch();
  // A GPU gains only where its tensor cores do the work.
  const bool gains = device.is_cpu() || (device.is_cuda() && !context.params.Is("dtype", "fp32"));
  return Weights(device,
                 IsTuned(context) && gains ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
}

}  // namespace regatta::runner
