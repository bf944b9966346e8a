#include "runner/capture.h"

#include <ATen/ATen.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/frozen_graph_optimizations.h>

#include <algorithm>
#include <map>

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

// The device's graph reads and writes at fixed addresses.
Computation Record(const Device& device, const Computation& computation, const Tensors& example) {
  const auto inputs = std::make_shared<Tensors>();
  const auto outputs = std::make_shared<Tensors>();
  for (const at::Tensor& input : example) {
    if (input.device().type() != device.torch().type())
      throw Failure(kUnsupported, "part of this step runs on the CPU, which a CUDA graph cannot hold");
    inputs->push_back(input.clone());
  }
  return [inputs, outputs,
          replay = device.Record([=] { *outputs = computation(*inputs); })](const Tensors& given) {
    for (std::size_t i = 0; i < given.size(); ++i) (*inputs)[i].copy_(given[i]);
    replay();
    return *outputs;
  };
}

class Graphs {
 public:
  Graphs(const Context& context, Computation computation)
      : device_(&context.device), computation_(std::move(computation)) {
    if (device_->torch().is_cuda() && !device_->records())
      throw Failure(kUnsupported, "CUDA graphs need the Python host; run regatta-host");
    context.events.Environment("graph", device_->records() ? "CUDA graph" : "frozen trace");
  }

  Tensors operator()(const Tensors& inputs) {
    Shapes shapes;
    for (const at::Tensor& input : inputs) shapes.push_back(input.sizes().vec());
    if (const auto found = graphs_.find(shapes); found != graphs_.end()) {
      Tensors outputs = found->second.replay(inputs);
      ForwardFlop() = found->second.flop;
      return outputs;
    }
    if (graphs_.size() == kMostShapes)
      throw Failure(kUnsupported, "mode=graph takes batches of up to ", kMostShapes,
                    " shapes, and this data has more");
    Tensors outputs = computation_(inputs);
    Graph& graph = graphs_[shapes] = {.flop = ForwardFlop()};
    graph.replay = device_->records() ? Record(*device_, computation_, inputs) : Freeze(computation_, inputs);
    device_->CountCompilation();
    return outputs;
  }

 private:
  using Shapes = std::vector<std::vector<std::int64_t>>;
  struct Graph {
    double flop = 0;
    Computation replay;
  };

  const Device* device_;
  Computation computation_;
  std::map<Shapes, Graph> graphs_;
};

}  // namespace

bool Captures(const Context& context) {
  return context.params.Is("mode", "graph") && !context.device.defers();
}

Computation CaptureInference(const Context& context, const Weights& weights, Computation computation) {
  if (!Captures(context)) return computation;
  for (const at::Tensor& parameter : weights.Parameters()) parameter.set_requires_grad(false);
  return Graphs(context, std::move(computation));
}

Computation CaptureTraining(const Context& context, Computation computation) {
  if (!Captures(context)) return nullptr;
  if (!context.device.records() && !context.device.torch().is_cuda())
    throw Failure(kUnsupported, "PyTorch has no graph of a training step on ", context.device.kind(),
                  "; use mode=eager or mode=tuned");
  if (context.group.size() > 1) throw Failure(kUnsupported, "mode=graph trains on one device");
  if (context.params.Is("dtype", "fp16"))
    throw Failure(kUnsupported, "fp16 asks the device about overflow in every step, which a graph cannot do");
  return Graphs(context, std::move(computation));
}

}  // namespace regatta::runner
