#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace regatta::runner {

// How to go through a model. The default is plain evaluation, with the operators that a script would call.
struct Pass {
  bool trains = false;    // With dropout, and with the batch's own statistics.
  bool tuned = false;     // Layers may use any operators that compute the same function.
  bool frozen = false;    // Inference only: no gradients, and the weights and precision will not change.
  bool winograd = false;  // The convolutions that suit it take Winograd's algorithm.
  bool blas = false;      // Frozen linear layers multiply through the BLAS.
  bool compiled = false;  // It is traced, so it may only call operators, and those that Inductor knows.
  bool drops = true;      // Without this, training has no dropout.
};

enum class Activation : std::uint8_t { kNone, kRelu, kGelu };

// What follows a product or a convolution, and can be done while its output is still in registers.
struct Epilogue {
  // Overwrites `y`, and may overwrite the residual.
  at::Tensor operator()(const at::Tensor& y) const;

  at::Tensor residual;  // Is added first, if it is defined.
  Activation activation = Activation::kNone;
};

}  // namespace regatta::runner
