#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

// They compute what torch.optim's do, and update all the tensors of a group together, as those do on a GPU.
namespace regatta::runner {

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Every parameter must have a gradient, which this may overwrite.
  virtual void Step(double learning_rate) = 0;
};

// Only matrices and kernels decay, as is usual: biases and norms do not.
struct SgdOptions {
  double momentum = 0.9;
  double weight_decay = 0;
  bool nesterov = false;
};
std::unique_ptr<Optimizer> MakeSgd(std::vector<at::Tensor> parameters, const SgdOptions& options);

// With a weight decay, this is AdamW.
std::unique_ptr<Optimizer> MakeAdam(std::vector<at::Tensor> parameters, double weight_decay = 0);

}  // namespace regatta::runner
