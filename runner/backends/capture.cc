#include "runner/backends/capture.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/frozen_graph_optimizations.h>

#include <algorithm>
#include <map>

#include "runner/backends/mode.h"
#include "runner/harness/failure.h"
#include "runner/nn/layers.h"

namespace regatta::runner {
namespace {

// Each graph keeps memory of its own.
constexpr std::size_t kMostShapes = 16;

Computation Freeze(const Computation& computation, const Tensors& example) {
  const auto tensors = [](const torch::jit::Stack& stack) {
    Tensors found;
    for (const c10::IValue& value : stack) found.push_back(value.toTensor());
    return found;
  };
  const auto traced = [&](const torch::jit::Stack& inputs) {
    return torch::jit::Stack{computation(tensors(inputs)).at(0)};
  };
  std::shared_ptr<torch::jit::Graph> graph =
      torch::jit::tracer::trace({example.begin(), example.end()}, traced, [](const at::Tensor&) {
        return "";
      }).first->graph;
  torch::jit::ConstantPropagation(graph);
  torch::jit::OptimizeFrozenGraph(graph);
  const auto function = std::make_shared<torch::jit::GraphFunction>("step", graph, nullptr);
  Computation replay = [function, tensors](const Tensors& inputs) {
    torch::jit::Stack stack(inputs.begin(), inputs.end());
    function->run(stack);
    return tensors(stack);
  };
  // TorchScript watches its first call, and optimises in the second.
  for (int call = 0; call < 2; ++call) replay(example);
  return replay;
}

void CopyEach(const Tensors& to, const Tensors& from) {
  const at::NoGradGuard no_grad;
  for (std::size_t i = 0; i < to.size(); ++i) to[i].copy_(from[i]);
}

Tensors CloneEach(Tensors tensors) {
  for (at::Tensor& tensor : tensors) tensor = tensor.detach().clone();
  return tensors;
}

// What the host records reads and writes at fixed addresses.
Computation Record(const Device& device, const Computation& computation, const Tensors& example_inputs,
                   const Tensors& example_outputs) {
  for (const at::Tensor& input : example_inputs) {
    if (input.device().type() != device.torch().type())
      throw Failure(kUnsupported, "part of this step runs on the CPU, which a graph cannot hold");
  }
  const Tensors inputs = CloneEach(example_inputs);
  const Tensors outputs = CloneEach(example_outputs);
  const auto replay = device.Record([=] { CopyEach(outputs, computation(inputs)); });
  return [inputs, outputs = outputs, replay](const Tensors& given) {
    CopyEach(inputs, given);
    replay();
    return outputs;
  };
}

class Graphs {
 public:
  Graphs(const Context& context, Tensors state, Computation computation)
      : context_(&context), state_(std::move(state)), computation_(std::move(computation)) {
    const Device& device = context.device;
    if (!device.records() && (context.strategy.compiled || device.torch().is_cuda()))
      throw Failure(kUnsupported, "this mode needs Regatta's own Python host; run regatta-host");
    if (context.strategy.compiled) context.events.Environment("compiler", "Inductor");
    if (context.strategy.graph)
      context.events.Environment("graph", device.records() ? "CUDA graph" : "frozen trace");
  }

  Tensors operator()(const Tensors& inputs) {
    Shapes shapes;
    for (const at::Tensor& input : inputs) shapes.push_back(input.sizes().vec());
    if (const auto found = graphs_.find(shapes); found != graphs_.end()) {
      Tensors outputs = found->second.replay(inputs);
      ForwardFlop() = found->second.flop;
      return outputs;
    }
    if (!graphs_.empty() && context_->params.Is("mode", "tuned")) return computation_(inputs);
    if (graphs_.size() == kMostShapes) {
      throw Failure(kUnsupported, "mode=", context_->params.Word("mode"), " takes batches of up to ",
                    kMostShapes, " shapes, and this data has more; use mode=tuned");
    }
    Tensors outputs;
    WithCudnnTrials(*context_, [&] { outputs = computation_(inputs); });
    const double flop = ForwardFlop();
    graphs_[shapes] = {.flop = flop, .replay = Capture(inputs, outputs)};
    context_->device.CountCompilation();
    return outputs;
  }

 private:
  using Shapes = std::vector<std::vector<std::int64_t>>;
  struct Graph {
    double flop = 0;
    Computation replay;
  };

  Computation Capture(const Tensors& inputs, const Tensors& outputs) const {
    const Device& device = context_->device;
    if (!device.records()) return Freeze(computation_, inputs);
    if (!context_->strategy.compiled) return Record(device, computation_, inputs, outputs);
    // Compiling runs the computation, so the state is saved and restored around it.
    Tensors saved;
    for (const at::Tensor& tensor : state_)
      saved.push_back(tensor.detach().to(at::device(at::kCPU), /*non_blocking=*/false, /*copy=*/true));
    Computation replay = Record(device, computation_, inputs, outputs);
    CopyEach(state_, saved);
    return replay;
  }

  const Context* context_;
  Tensors state_;
  Computation computation_;
  std::map<Shapes, Graph> graphs_;
};

}  // namespace

Computation CaptureInference(const Context& context, const Weights& weights, Computation computation) {
  if (!context.strategy.captures()) return computation;
  for (const at::Tensor& parameter : weights.Parameters()) parameter.set_requires_grad(false);
  return Graphs(context, {}, std::move(computation));
}

Computation CaptureTraining(const Context& context, Tensors state, Computation computation) {
  if (!context.strategy.compiled && !context.device.records() && !context.device.torch().is_cuda())
    throw Failure(kUnsupported, "PyTorch has no graph of a training step on ", context.device.kind(),
                  "; use another mode");
  if (context.group.size() > 1)
    throw Failure(kUnsupported, "mode=", context.params.Word("mode"), " trains on one device");
  if (context.params.Is("dtype", "fp16"))
    throw Failure(kUnsupported,
                  "fp16 asks the device about overflow in every step, which a graph or a compiled step "
                  "cannot do; use mode=tuned");
  return Graphs(context, std::move(state), std::move(computation));
}

}  // namespace regatta::runner
