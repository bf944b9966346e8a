#include "runner/loops/optimizer.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>

namespace regatta::runner {
namespace {

// Parameters that one call of an operator updates together.
struct ParameterGroup {
  // Laid out as their parameters are, which the fused operators take for granted.
  Tensors Gradients() const {
    Tensors gradients;
    for (const at::Tensor& each : parameters)
      gradients.push_back(each.grad().contiguous(each.suggest_memory_format()));
    return gradients;
  }

  double weight_decay = 0;
  Tensors parameters;
  Tensors means;    // Of the gradients. For SGD they are the velocities.
  Tensors squares;  // For Adam.
};

std::vector<ParameterGroup> GroupParameters(const Tensors& parameters, double weight_decay,
                                            bool with_squares) {
  std::vector<ParameterGroup> groups;
  for (const bool decays : {true, false}) {
    for (bool first = true; const at::Tensor& parameter : parameters) {
      if ((parameter.dim() >= 2) != decays) continue;
      // A CPU gains nothing from fewer calls, and one tensor at a time stays in its cache.
      if (std::exchange(first, false) || parameter.is_cpu())
        groups.push_back({.weight_decay = decays ? weight_decay : 0});
      groups.back().parameters.push_back(parameter);
      groups.back().means.push_back(at::zeros_like(parameter));
      if (with_squares) groups.back().squares.push_back(at::zeros_like(parameter));
    }
  }
  return groups;
}

// What the optimisers share. A captured step keeps the numbers that its operators were given, so there the
// learning rate and the count of steps are read from tensors.
class GroupedOptimizer : public Optimizer {
 public:
  GroupedOptimizer(std::vector<ParameterGroup> groups, Strategy strategy)
      : groups_(std::move(groups)), strategy_(strategy) {
    if (strategy.captures()) rate_tensor_ = at::zeros({}, groups_[0].parameters[0].options());
  }

  void SetLearningRate(double rate) final {
    rate_ = rate;
    if (rate_tensor_.defined()) rate_tensor_.fill_(rate);
  }

  void Reset() override {
    for (const at::Tensor& tensor : State()) tensor.zero_();
  }

  Tensors State() const override {
    Tensors state;
    for (const ParameterGroup& group : groups_) {
      state.insert(state.end(), group.means.begin(), group.means.end());
      state.insert(state.end(), group.squares.begin(), group.squares.end());
    }
    return state;
  }

 protected:
  const std::vector<ParameterGroup>& groups() const { return groups_; }
  bool compiled() const { return strategy_.compiled; }
  bool fused() const { return strategy_.fused || strategy_.captures(); }
  double rate() const { return rate_; }
  const at::Tensor& rate_tensor() const { return rate_tensor_; }  // Undefined unless the step is captured.

  // Calls `update` with the learning rate, as a tensor or as a number.
  void WithRate(const auto& update) const { rate_tensor_.defined() ? update(rate_tensor_) : update(rate_); }

 private:
  std::vector<ParameterGroup> groups_;
  Strategy strategy_;
  double rate_ = 0;
  at::Tensor rate_tensor_;
};

class Sgd final : public GroupedOptimizer {
 public:
  Sgd(const Tensors& parameters, const SgdOptions& options, Strategy strategy)
      : GroupedOptimizer(GroupParameters(parameters, options.weight_decay, /*with_squares=*/false), strategy),
        options_(options) {}

  void Step() override {
    const at::NoGradGuard no_grad;
    for (const ParameterGroup& group : groups()) {
      if (compiled()) {
        UpdateByFormula(group);
      } else if (fused()) {
        WithRate([&](const auto& learning_rate) {
          at::_fused_sgd_(group.parameters, group.Gradients(), group.means, group.weight_decay,
                          options_.momentum, learning_rate, /*dampening=*/0, options_.nesterov,
                          /*maximize=*/false,
                          /*is_first_step=*/false);
        });
      } else {
        Update(group);
      }
    }
  }

 private:
  void Update(const ParameterGroup& group) const {
    const Tensors gradients = group.Gradients();
    if (group.weight_decay > 0) at::_foreach_add_(gradients, group.parameters, group.weight_decay);
    at::_foreach_mul_(group.means, options_.momentum);
    at::_foreach_add_(group.means, gradients);
    if (options_.nesterov) at::_foreach_add_(gradients, group.means, options_.momentum);
    at::_foreach_add_(group.parameters, options_.nesterov ? gradients : group.means, -rate());
  }

  void UpdateByFormula(const ParameterGroup& group) const {
    for (std::size_t i = 0; const at::Tensor& parameter : group.parameters) {
      const at::Tensor gradient = parameter.grad().add(parameter, group.weight_decay);
      const at::Tensor& velocity = group.means[i++].mul_(options_.momentum).add_(gradient);
      parameter.sub_(rate_tensor() *
                     (options_.nesterov ? gradient.add(velocity, options_.momentum) : velocity));
    }
  }

  SgdOptions options_;
};

class Adam final : public GroupedOptimizer {
 public:
  Adam(const Tensors& parameters, const AdamOptions& options, Strategy strategy)
      : GroupedOptimizer(GroupParameters(parameters, options.weight_decay, /*with_squares=*/true), strategy) {
    if (fused()) steps_tensor_ = at::zeros({}, parameters[0].options());
  }

  void Step() override {
    const at::NoGradGuard no_grad;
    ++steps_;
    if (fused()) steps_tensor_.add_(1);
    if (compiled()) {
      UpdateByFormula();
      return;
    }
    for (const ParameterGroup& group : groups()) {
      if (fused()) {
        WithRate([&](const auto& learning_rate) {
          at::_fused_adamw_(group.parameters, group.Gradients(), group.means, group.squares, {},
                            Tensors(group.parameters.size(), steps_tensor_), learning_rate, kBeta1, kBeta2,
                            group.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
        });
      } else {
        Update(group);
      }
    }
  }

  void Reset() override {
    GroupedOptimizer::Reset();
    steps_ = 0;
  }

  Tensors State() const override {
    Tensors state = GroupedOptimizer::State();
    if (fused()) state.push_back(steps_tensor_);
    return state;
  }

 private:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  void Update(const ParameterGroup& group) const {
    if (group.weight_decay > 0) at::_foreach_mul_(group.parameters, 1 - (rate() * group.weight_decay));
    const Tensors gradients = group.Gradients();
    at::_foreach_lerp_(group.means, gradients, 1 - kBeta1);
    at::_foreach_mul_(group.squares, kBeta2);
    at::_foreach_addcmul_(group.squares, gradients, gradients, 1 - kBeta2);
    const Tensors spreads = at::_foreach_sqrt(group.squares);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(kBeta2, steps_)));
    at::_foreach_add_(spreads, kEpsilon);
    at::_foreach_addcdiv_(group.parameters, group.means, spreads, -rate() / (1 - std::pow(kBeta1, steps_)));
  }

  void UpdateByFormula() const {
    // 1 - beta^steps, without the digits that fp32 would lose in the subtraction.
    const auto correction = [&](double beta) { return -(steps_tensor_ * std::log(beta)).expm1(); };
    const at::Tensor step_size = rate_tensor() / correction(kBeta1);
    const at::Tensor spread_gain = correction(kBeta2).rsqrt();
    for (const ParameterGroup& group : groups()) {
      for (std::size_t i = 0; i < group.parameters.size(); ++i) {
        const at::Tensor& parameter = group.parameters[i];
        const at::Tensor& gradient = parameter.grad();
        group.means[i].mul_(kBeta1).add_(gradient, 1 - kBeta1);
        group.squares[i].mul_(kBeta2).add_(gradient.square(), 1 - kBeta2);
        if (group.weight_decay > 0) parameter.mul_(1 - (rate_tensor() * group.weight_decay));
        parameter.sub_(step_size * group.means[i] / ((group.squares[i].sqrt() * spread_gain) + kEpsilon));
      }
    }
  }

  std::int64_t steps_ = 0;
  at::Tensor steps_tensor_;  // The same count on the device. Undefined unless it is fused.
};

}  // namespace

std::unique_ptr<Optimizer> MakeOptimizer(const Tensors& parameters, const OptimizerOptions& options,
                                         Strategy strategy) {
  if (const auto* sgd = std::get_if<SgdOptions>(&options))
    return std::make_unique<Sgd>(parameters, *sgd, strategy);
  return std::make_unique<Adam>(parameters, std::get<AdamOptions>(options), strategy);
}

}  // namespace regatta::runner
