#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>
#include <vector>

#include "runner/backends/precision.h"
#include "runner/parallel/reducer.h"

namespace regatta::runner {

// Backpropagates in mixed precision. Small gradients vanish in fp16, so there the loss is scaled up by as
// much as does not overflow, and the gradients are scaled back.
class Gradients {
 public:
  Gradients(const Context& context, std::vector<at::Tensor> parameters);

  // Leaves each parameter with its gradient times `gain`, summed over the ranks. After an overflow it tries
  // the batch again with half the scale, where PyTorch would skip the update: a skipped update would pass for
  // a fast step.
  void Compute(const std::function<at::Tensor()>& loss, double gain);

  // Stops summing gradients over the ranks.
  void Isolate() { reducer_.reset(); }

  Autocast Precision() const { return {device_.torch().type(), type_}; }

 private:
  bool Unscale() const;

  const Device& device_;
  c10::ScalarType type_;
  std::vector<at::Tensor> parameters_;
  std::optional<Reducer> reducer_;
  double scale_ = 65536;
  int clean_steps_ = 0;
};

}  // namespace regatta::runner
