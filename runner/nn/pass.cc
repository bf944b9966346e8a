#include "runner/nn/pass.h"

#include <ATen/ATen.h>

namespace regatta::runner {

at::Tensor Epilogue::operator()(const at::Tensor& y) const {
  if (residual.defined()) y.add_(residual);
  if (activation == Activation::kRelu) y.relu_();
  return activation == Activation::kGelu ? at::gelu(y) : y;
}

}  // namespace regatta::runner
