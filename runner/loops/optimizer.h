#pragma once

#include <memory>
#include <variant>

#include "runner/nn/weights.h"
#include "runner/tuning/strategy.h"

// They compute what torch.optim's do. Only matrices and kernels decay, as is usual: biases and norms do not.
namespace regatta::runner {

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // For the steps that follow, even if they are replays of a captured one.
  virtual void SetLearningRate(double rate) = 0;
  // Every parameter must have a gradient, which this may overwrite.
  virtual void Step() = 0;
  // Forgets all steps, and keeps its tensors where they are.
  virtual void Reset() = 0;
  // What a step writes to, beside the parameters.
  virtual Tensors State() const = 0;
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

// An eager one takes one operator at a time, as torch.optim's do by default. A fused one goes through memory
// once in a step, and can be held by a CUDA graph. A compiled one leaves the fusing to Inductor.
std::unique_ptr<Optimizer> MakeOptimizer(const Tensors& parameters, const OptimizerOptions& options,
                                         Strategy strategy);

}  // namespace regatta::runner
