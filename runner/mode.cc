#include "runner/mode.h"

#include <ATen/Context.h>

#include "runner/host_memory.h"

namespace regatta::runner {

bool IsTuned(const Context& context) {
  return context.params.Is("mode", "tuned") && !context.device.defers();
}

void ApplyMode(const Context& context) {
  if (context.params.Has("mode")) context.events.Environment("mode", context.params.Word("mode"));
  if (IsTuned(context) && context.device.torch().is_cpu()) ReuseHostMemory();
}

at::MemoryFormat ImageLayout(const Context& context) {
  const c10::Device device = context.device.torch();
  // A GPU gains only where its tensor cores do the work.
  const bool gains = device.is_cpu() || (device.is_cuda() && !context.params.Is("dtype", "fp32"));
  return IsTuned(context) && gains ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

Weights NewWeights(const Context& context) { return Weights(context.device.torch(), ImageLayout(context)); }

void Rehearse(const Context& context, Workload& workload) {
  if (!IsTuned(context) || !context.device.torch().is_cuda() || context.params.Is("epochs", "0")) return;
  at::globalContext().setBenchmarkCuDNN(true);
  workload.Step();
  at::globalContext().setBenchmarkCuDNN(false);
  context.device.ForgetPeak();  // The trials take all the workspace that any algorithm could use.
}

}  // namespace regatta::runner
