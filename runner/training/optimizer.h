#pragma once

#include <memory>
#include <variant>

#include "runner/nn/weights.h"

// They compute what torch.optim's do. Only matrices and kernels decay, as is usual: biases and norms do not.
namespace regatta::runner {

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Every parameter must have a gradient, which this may overwrite.
  virtual void Step(double learning_rate) = 0;
};

struct SgdOptions {
  double momentum = 0.9;
  double weight_decay = 0;
  bool nesterov = false;
};

// With a weight decay, this is AdamW.
struct AdamOptions {
  double weight_decay = 0;
};

using OptimizerOptions = std::variant<SgdOptions, AdamOptions>;

// A fused one goes through memory once in a step. The others take one operator at a time, as torch.optim's do
// by default.
std::unique_ptr<Optimizer> MakeOptimizer(const Tensors& parameters, const OptimizerOptions& options,
                                         bool fused);

}  // namespace regatta::runner
