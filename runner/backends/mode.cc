#include "runner/backends/mode.h"

#include <ATen/Context.h>

#include "runner/devices/host_memory.h"

namespace regatta::runner {
namespace {

bool HasCudnnTrials(const Context& context) {
  return context.strategy.fused && context.device.torch().is_cuda();
}

}  // namespace

Strategy UsualStrategy(const Params& params, const Device& device, bool has_images) {
  if (!params.Has("mode") || params.Is("mode", "eager") || device.defers()) return {};
  if (params.Is("mode", "graph")) return {.graph = true};
  const bool on_cuda = device.torch().is_cuda();
  const bool compiled = params.Is("mode", "compiled");
  // A GPU gains from channels-last only where its tensor cores do the work.
  const bool gains = device.torch().is_cpu() || (on_cuda && !params.Is("dtype", "fp32"));
  return {.fused = true,
          .channels_last = has_images && gains,
          .winograd = has_images && device.torch().is_cpu() && params.Is("dtype", "fp32") && !compiled,
          .compiled = compiled,
          .graph = compiled && on_cuda};
}

void ApplyMode(const Context& context) {
  if (context.params.Has("mode")) context.events.Environment("mode", context.params.Word("mode"));
  if (context.params.Is("mode", "tuned"))
    context.events.Environment("tuned_as", context.device.defers() ? "graph" : context.strategy.Name());
  if (context.strategy.fused && context.device.torch().is_cpu()) ReuseHostMemory();
}

at::MemoryFormat ImageLayout(const Context& context) {
  return context.strategy.channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

Weights NewWeights(const Context& context) { return Weights(context.device.torch(), ImageLayout(context)); }

Pass TrainingPass(const Context& context) {
  const Strategy& strategy = context.strategy;
  return {
      .trains = true, .tuned = strategy.fused, .winograd = strategy.winograd, .compiled = strategy.compiled};
}

Pass InferencePass(const Context& context) {
  const Strategy& strategy = context.strategy;
  return {.tuned = strategy.fused,
          .frozen = strategy.fused,
          .winograd = strategy.winograd,
          .blas = strategy.blas,
          .compiled = strategy.compiled};
}

void WithCudnnTrials(const Context& context, const std::function<void()>& work) {
  at::globalContext().setBenchmarkCuDNN(HasCudnnTrials(context));
  work();
  at::globalContext().setBenchmarkCuDNN(false);
  // The trials take all the workspace that any algorithm could use.
  if (HasCudnnTrials(context)) context.device.ForgetPeak();
}

void TakeCudnnTrialStep(const Context& context, Workload& workload) {
  if (HasCudnnTrials(context) && !context.strategy.captures() && !context.params.Is("epochs", "0"))
    WithCudnnTrials(context, [&] { workload.Step(); });
}

}  // namespace regatta::runner
