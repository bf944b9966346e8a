#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "runner/precision.h"

namespace regatta::runner {

// Backpropagates in mixed precision. Small gradients vanish in fp16, so there the loss is scaled up by as
// much as does not overflow, and the gradients are scaled back.
class Gradients {
 public:
  Gradients(c10::Device device, c10::ScalarType type) : device_(device), type_(type) {}

  // Leaves each parameter with its gradient. After an overflow it tries the batch again with half the scale,
  // where PyTorch would skip the update: a skipped update would pass for a fast step.
  void Compute(const std::vector<at::Tensor>& parameters, const std::function<at::Tensor()>& loss);

  Autocast Precision() const { return {device_.type(), type_}; }

 private:
  bool Unscale(const std::vector<at::Tensor>& parameters) const;

  c10::Device device_;
  c10::ScalarType type_;
  double scale_ = 65536;
  int clean_steps_ = 0;
};

}  // namespace regatta::runner
