#include "runner/nn/layers.h"

#include <ATen/ATen.h>

#include <cmath>

#include "runner/nn/winograd.h"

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

Linear::Linear(const std::vector<const Linear*>& parts) {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const Linear* part : parts) {
    weights.push_back(part->weight);
    biases.push_back(part->bias);
  }
  weight = at::cat(weights);
  bias = at::cat(biases);
}

at::Tensor Linear::operator()(const at::Tensor& x, Pass pass, Activation activation) const {
  ForwardFlop() += 2 * static_cast<double>(x.numel() * weight.size(0));
  if (!pass.frozen) return Epilogue{.activation = activation}(at::linear(x, weight, bias));
  if (!frozen) frozen.emplace(weight, bias, x, pass.blas);
  return (*frozen)(x, activation);
}

Convolution::Convolution(const Scope& scope, const Shape& of_shape) : shape(of_shape) {
  const std::int64_t fan_in = shape.inputs * shape.kernel * shape.kernel;
  weight =
      scope.Parameter("weight", Uniform({shape.outputs, shape.inputs, shape.kernel, shape.kernel}, fan_in));
  if (shape.bias) bias = scope.Parameter("bias", Uniform({shape.outputs}, fan_in));
}

at::Tensor Convolution::operator()(const at::Tensor& x, Pass pass) const {
  if (TakesWinograd(x, pass)) {
    const at::Tensor y = WinogradConvolution(x, weight, shape.padding);
    return Counted(bias.defined() ? y.add_(bias.view({-1, 1, 1})) : y);
  }
  // For one pixel the algorithm is a plain product, whose gradients the BLAS computes faster than oneDNN
  // does.
  if (pass.winograd && shape.kernel == 1 && shape.stride == 1)
    return Counted(at::linear(x.permute({0, 2, 3, 1}), weight.flatten(1), bias).permute({0, 3, 1, 2}));
  return Counted(at::conv2d(x, weight, bias, {shape.stride, shape.stride}, {shape.padding, shape.padding}));
}

bool Convolution::TakesWinograd(const at::Tensor& x, Pass pass) const {
  return pass.winograd && SuitsWinograd(x, weight, shape.stride, shape.padding);
}

at::Tensor Convolution::Counted(at::Tensor y) const {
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

at::Tensor BatchNorm::operator()(const at::Tensor& x, Pass pass) const {
  return at::batch_norm(x, weight, bias, mean, variance, pass.trains, momentum, epsilon,
                        /*cudnn_enabled=*/!pass.compiled);
}

at::Tensor NormedConvolution::operator()(const at::Tensor& x, Pass pass, const Epilogue& epilogue) const {
  if (!pass.frozen) return epilogue(norm(convolution(x, pass), pass));
  if (!frozen) {
    const at::Tensor gain = norm.weight * (norm.variance + norm.epsilon).rsqrt();
    frozen.emplace(convolution.weight * gain.view({-1, 1, 1, 1}), norm.bias - (norm.mean * gain),
                   convolution.shape.stride, convolution.shape.padding, x,
                   convolution.TakesWinograd(x, pass));
  }
  return convolution.Counted((*frozen)(x, pass, epilogue));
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
