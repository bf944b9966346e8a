#include "runner/loops/optimizer.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>

namespace regatta::runner {
namespace {

// Parameters that one call of an operator updates together.
struct Lot {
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

std::vector<Lot> FormLots(const Tensors& parameters, double weight_decay, bool with_squares) {
  std::vector<Lot> lots;
  for (const bool decays : {true, false}) {
    for (bool first = true; const at::Tensor& parameter : parameters) {
      if ((parameter.dim() >= 2) != decays) continue;
      // A CPU gains nothing from fewer calls, and one tensor at a time stays in its cache.
      if (std::exchange(first, false) || parameter.is_cpu())
        lots.push_back({.weight_decay = decays ? weight_decay : 0});
      lots.back().parameters.push_back(parameter);
      lots.back().means.push_back(at::zeros_like(parameter));
      if (with_squares) lots.back().squares.push_back(at::zeros_like(parameter));
    }
  }
  return lots;
}

// What the optimisers share. A captured step keeps the numbers that its operators were given, so there the
// learning rate and the count of steps are read from tensors.
class LotOptimizer : public Optimizer {
 public:
  LotOptimizer(std::vector<Lot> lots, Strategy strategy) : lots_(std::move(lots)), strategy_(strategy) {
    if (strategy.captures()) rate_tensor_ = at::zeros({}, lots_[0].parameters[0].options());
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
    for (const Lot& lot : lots_) {
      state.insert(state.end(), lot.means.begin(), lot.means.end());
      state.insert(state.end(), lot.squares.begin(), lot.squares.end());
    }
    return state;
  }

 protected:
  const std::vector<Lot>& lots() const { return lots_; }
  bool compiled() const { return strategy_.compiled; }
  bool fused() const { return strategy_.fused || strategy_.captures(); }
  double rate() const { return rate_; }
  const at::Tensor& rate_tensor() const { return rate_tensor_; }  // Undefined unless the step is captured.

  // Calls `update` with the learning rate, as a tensor or as a number.
  void WithRate(const auto& update) const { rate_tensor_.defined() ? update(rate_tensor_) : update(rate_); }

 private:
  std::vector<Lot> lots_;
  Strategy strategy_;
  double rate_ = 0;
  at::Tensor rate_tensor_;
};

class Sgd final : public LotOptimizer {
 public:
  Sgd(const Tensors& parameters, const SgdOptions& options, Strategy strategy)
      : LotOptimizer(FormLots(parameters, options.weight_decay, /*with_squares=*/false), strategy),
        options_(options) {}

  void Step() override {
    const at::NoGradGuard no_grad;
    for (const Lot& lot : lots()) {
      if (compiled()) {
        UpdateByFormula(lot);
      } else if (fused()) {
        WithRate([&](const auto& learning_rate) {
          at::_fused_sgd_(lot.parameters, lot.Gradients(), lot.means, lot.weight_decay, options_.momentum,
                          learning_rate, /*dampening=*/0, options_.nesterov, /*maximize=*/false,
                          /*is_first_step=*/false);
        });
      } else {
        Update(lot);
      }
    }
  }

 private:
  void Update(const Lot& lot) const {
    const Tensors gradients = lot.Gradients();
    if (lot.weight_decay > 0) at::_foreach_add_(gradients, lot.parameters, lot.weight_decay);
    at::_foreach_mul_(lot.means, options_.momentum);
    at::_foreach_add_(lot.means, gradients);
    if (options_.nesterov) at::_foreach_add_(gradients, lot.means, options_.momentum);
    at::_foreach_add_(lot.parameters, options_.nesterov ? gradients : lot.means, -rate());
  }

  void UpdateByFormula(const Lot& lot) const {
    for (std::size_t i = 0; const at::Tensor& parameter : lot.parameters) {
      const at::Tensor gradient = parameter.grad().add(parameter, lot.weight_decay);
      const at::Tensor& velocity = lot.means[i++].mul_(options_.momentum).add_(gradient);
      parameter.sub_(rate_tensor() *
                     (options_.nesterov ? gradient.add(velocity, options_.momentum) : velocity));
    }
  }

  SgdOptions options_;
};

class Adam final : public LotOptimizer {
 public:
  Adam(const Tensors& parameters, const AdamOptions& options, Strategy strategy)
      : LotOptimizer(FormLots(parameters, options.weight_decay, /*with_squares=*/true), strategy) {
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
    for (const Lot& lot : lots()) {
      if (fused()) {
        WithRate([&](const auto& learning_rate) {
          at::_fused_adamw_(lot.parameters, lot.Gradients(), lot.means, lot.squares, {},
                            Tensors(lot.parameters.size(), steps_tensor_), learning_rate, kBeta1, kBeta2,
                            lot.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
        });
      } else {
        Update(lot);
      }
    }
  }

  void Reset() override {
    LotOptimizer::Reset();
    steps_ = 0;
  }

  Tensors State() const override {
    Tensors state = LotOptimizer::State();
    if (fused()) state.push_back(steps_tensor_);
    return state;
  }

 private:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  void Update(const Lot& lot) const {
    if (lot.weight_decay > 0) at::_foreach_mul_(lot.parameters, 1 - (rate() * lot.weight_decay));
    const Tensors gradients = lot.Gradients();
    at::_foreach_lerp_(lot.means, gradients, 1 - kBeta1);
    at::_foreach_mul_(lot.squares, kBeta2);
    at::_foreach_addcmul_(lot.squares, gradients, gradients, 1 - kBeta2);
    const Tensors spreads = at::_foreach_sqrt(lot.squares);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(kBeta2, steps_)));
    at::_foreach_add_(spreads, kEpsilon);
    at::_foreach_addcdiv_(lot.parameters, lot.means, spreads, -rate() / (1 - std::pow(kBeta1, steps_)));
  }

  void UpdateByFormula() const {
    // 1 - beta^steps, without the digits that fp32 would lose in the subtraction.
    const auto correction = [&](double beta) { return -(steps_tensor_ * std::log(beta)).expm1(); };
    const at::Tensor step_size = rate_tensor() / correction(kBeta1);
    const at::Tensor spread_gain = correction(kBeta2).rsqrt();
    for (const Lot& lot : lots()) {
      for (std::size_t i = 0; i < lot.parameters.size(); ++i) {
        const at::Tensor& parameter = lot.parameters[i];
        const at::Tensor& gradient = parameter.grad();
        lot.means[i].mul_(kBeta1).add_(gradient, 1 - kBeta1);
        lot.squares[i].mul_(kBeta2).add_(gradient.square(), 1 - kBeta2);
        if (lot.weight_decay > 0) parameter.mul_(1 - (rate_tensor() * lot.weight_decay));
        parameter.sub_(step_size * lot.means[i] / ((lot.squares[i].sqrt() * spread_gain) + kEpsilon));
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
