#include "runner/training/optimizer.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>

namespace regatta::runner {
namespace {

using Tensors = std::vector<at::Tensor>;

Tensors Zeros(const Tensors& like) {
  Tensors zeros;
  for (const at::Tensor& tensor : like) zeros.push_back(at::zeros_like(tensor));
  return zeros;
}

Tensors Gradients(const Tensors& parameters) {
  Tensors gradients;
  for (const at::Tensor& parameter : parameters) gradients.push_back(parameter.grad());
  return gradients;
}

Tensors Decaying(Tensors tensors) {
  std::erase_if(tensors, [](const at::Tensor& tensor) { return tensor.dim() < 2; });
  return tensors;
}

class Sgd final : public Optimizer {
 public:
  Sgd(Tensors parameters, const SgdOptions& options)
      : parameters_(std::move(parameters)), options_(options), velocities_(Zeros(parameters_)) {}

  void Step(double learning_rate) override {
    const at::NoGradGuard no_grad;
    const Tensors gradients = Gradients(parameters_);
    at::_foreach_add_(Decaying(gradients), Decaying(parameters_), options_.weight_decay);
    at::_foreach_mul_(velocities_, options_.momentum);
    at::_foreach_add_(velocities_, gradients);
    if (options_.nesterov) at::_foreach_add_(gradients, velocities_, options_.momentum);
    at::_foreach_add_(parameters_, options_.nesterov ? gradients : velocities_, -learning_rate);
  }

 private:
  Tensors parameters_;
  SgdOptions options_;
  Tensors velocities_;
};

class Adam final : public Optimizer {
 public:
  Adam(Tensors parameters, double weight_decay)
      : parameters_(std::move(parameters)),
        weight_decay_(weight_decay),
        means_(Zeros(parameters_)),
        squares_(Zeros(parameters_)) {}

  void Step(double learning_rate) override {
    constexpr double kBeta1 = 0.9;
    constexpr double kBeta2 = 0.999;
    constexpr double kEpsilon = 1e-8;
    const at::NoGradGuard no_grad;
    ++steps_;
    if (weight_decay_ > 0) at::_foreach_mul_(Decaying(parameters_), 1 - (learning_rate * weight_decay_));
    const Tensors gradients = Gradients(parameters_);
    at::_foreach_lerp_(means_, gradients, 1 - kBeta1);
    at::_foreach_mul_(squares_, kBeta2);
    at::_foreach_addcmul_(squares_, gradients, gradients, 1 - kBeta2);
    const Tensors spreads = at::_foreach_sqrt(squares_);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(kBeta2, steps_)));
    at::_foreach_add_(spreads, kEpsilon);
    at::_foreach_addcdiv_(parameters_, means_, spreads, -learning_rate / (1 - std::pow(kBeta1, steps_)));
  }

 private:
  Tensors parameters_;
  double weight_decay_;
  Tensors means_;
  Tensors squares_;
  std::int64_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Optimizer> MakeSgd(Tensors parameters, const SgdOptions& options) {
  return std::make_unique<Sgd>(std::move(parameters), options);
}

std::unique_ptr<Optimizer> MakeAdam(Tensors parameters, double weight_decay) {
  return std::make_unique<Adam>(std::move(parameters), weight_decay);
}

}  // namespace regatta::runner
