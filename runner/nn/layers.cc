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

double& ForwardFlop() {
  thread_local double flop = 0;
  return flop;
}

Linear::Linear(const Scope& scope, std::int64_t inputs, std::int64_t outputs)
    : weight(scope.Parameter("weight", Uniform({outputs, inputs}, inputs))),
      bias(scope.Parameter("bias", Uniform({outputs}, inputs))) {}

at::Tensor Linear::operator()(const at::Tensor& x) const {
  ForwardFlop() += 2 * static_cast<double>(x.numel() * weight.size(0));
  return at::linear(x, weight, bias);
}

Convolution::Convolution(const Scope& scope, const Shape& of_shape) : shape(of_shape) {
  const std::int64_t fan_in = shape.inputs * shape.kernel * shape.kernel;
  weight =
      scope.Parameter("weight", Uniform({shape.outputs, shape.inputs, shape.kernel, shape.kernel}, fan_in));
  if (shape.bias) bias = scope.Parameter("bias", Uniform({shape.outputs}, fan_in));
}

at::Tensor Convolution::operator()(const at::Tensor& x) const {
  at::Tensor y = at::conv2d(x, weight, bias, {shape.stride, shape.stride}, {shape.padding, shape.padding});
  ForwardFlop() += 2 * static_cast<double>(y.numel() * shape.inputs * shape.kernel * shape.kernel);
  return y;
}

BatchNorm::BatchNorm(const Scope& scope, std::int64_t channels, double of_epsilon, double of_momentum)
    : epsilon(of_epsilon),
      momentum(of_momentum),
      weight(scope.Parameter("weight", at::ones({channels}))),
      bias(scope.Parameter("bias", at::zeros({channels}))),
      mean(scope.Buffer("running_mean", at::zeros({channels}))),
      variance(scope.Buffer("running_var", at::ones({channels}))) {}

at::Tensor BatchNorm::operator()(const at::Tensor& x, Mode mode) const {
  return at::batch_norm(x, weight, bias, mean, variance, mode == Mode::kTrain, momentum, epsilon,
                        /*cudnn_enabled=*/true);
}

LayerNorm::LayerNorm(const Scope& scope, std::int64_t width, double of_epsilon)
    : epsilon(of_epsilon),
      weight(scope.Parameter("weight", at::ones({width}))),
      bias(scope.Parameter("bias", at::zeros({width}))) {}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
}

void Redraw(const at::Tensor& tensor, double deviation) {
  Overwrite(tensor, at::randn(tensor.sizes()).mul_(deviation));
}

}  // namespace regatta::runner
