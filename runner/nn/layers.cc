#include "runner/nn/layers.h"

#include <ATen/ATen.h>

#include <cmath>

namespace regatta::runner {
namespace {

at::Tensor Uniform(at::IntArrayRef shape, std::int64_t fan_in) {
  const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
  return at::empty(shape).uniform_(-bound, bound);
}

}  // namespace

Linear::Linear(const Scope& scope, std::int64_t inputs, std::int64_t outputs)
    : weight(scope.Parameter("weight", Uniform({outputs, inputs}, inputs))),
      bias(scope.Parameter("bias", Uniform({outputs}, inputs))) {}

at::Tensor Linear::operator()(const at::Tensor& x) const { return at::linear(x, weight, bias); }

Convolution::Convolution(const Scope& scope, const Shape& of_shape) : shape(of_shape) {
  const std::int64_t fan_in = shape.inputs * shape.kernel * shape.kernel;
  weight =
      scope.Parameter("weight", Uniform({shape.outputs, shape.inputs, shape.kernel, shape.kernel}, fan_in));
  if (shape.bias) bias = scope.Parameter("bias", Uniform({shape.outputs}, fan_in));
}

at::Tensor Convolution::operator()(const at::Tensor& x) const {
  return at::conv2d(x, weight, bias, {shape.stride, shape.stride}, {shape.padding, shape.padding});
}

}  // namespace regatta::runner
