#include "runner/training/optimizer.h"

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

class Sgd final : public Optimizer {
 public:
  Sgd(const Tensors& parameters, const SgdOptions& options, bool fused)
      : lots_(FormLots(parameters, options.weight_decay, /*with_squares=*/false)),
        options_(options),
        fused_(fused) {}

  void Step(double learning_rate) override {
    const at::NoGradGuard no_grad;
    for (const Lot& lot : lots_) {
      const Tensors gradients = lot.Gradients();
      if (fused_) {
        at::_fused_sgd_(lot.parameters, gradients, lot.means, lot.weight_decay, options_.momentum,
                        learning_rate,
                        /*dampening=*/0, options_.nesterov, /*maximize=*/false, /*is_first_step=*/false);
        continue;
      }
      if (lot.weight_decay > 0) at::_foreach_add_(gradients, lot.parameters, lot.weight_decay);
      at::_foreach_mul_(lot.means, options_.momentum);
      at::_foreach_add_(lot.means, gradients);
      if (options_.nesterov) at::_foreach_add_(gradients, lot.means, options_.momentum);
      at::_foreach_add_(lot.parameters, options_.nesterov ? gradients : lot.means, -learning_rate);
    }
  }

 private:
  std::vector<Lot> lots_;
  SgdOptions options_;
  bool fused_;
};

class Adam final : public Optimizer {
 public:
  Adam(const Tensors& parameters, const AdamOptions& options, bool fused)
      : lots_(FormLots(parameters, options.weight_decay, /*with_squares=*/true)) {
    if (fused) fused_steps_ = at::zeros({}, parameters[0].options());
  }

  void Step(double learning_rate) override {
    const at::NoGradGuard no_grad;
    ++steps_;
    if (fused_steps_.defined()) fused_steps_.add_(1);
    for (const Lot& lot : lots_) {
      if (fused_steps_.defined()) {
        at::_fused_adamw_(lot.parameters, lot.Gradients(), lot.means, lot.squares, {},
                          Tensors(lot.parameters.size(), fused_steps_), learning_rate, kBeta1, kBeta2,
                          lot.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
      } else {
        Update(lot, learning_rate);
      }
    }
  }

 private:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  void Update(const Lot& lot, double learning_rate) const {
    if (lot.weight_decay > 0) at::_foreach_mul_(lot.parameters, 1 - (learning_rate * lot.weight_decay));
    const Tensors gradients = lot.Gradients();
    at::_foreach_lerp_(lot.means, gradients, 1 - kBeta1);
    at::_foreach_mul_(lot.squares, kBeta2);
    at::_foreach_addcmul_(lot.squares, gradients, gradients, 1 - kBeta2);
    const Tensors spreads = at::_foreach_sqrt(lot.squares);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(kBeta2, steps_)));
    at::_foreach_add_(spreads, kEpsilon);
    at::_foreach_addcdiv_(lot.parameters, lot.means, spreads,
                          -learning_rate / (1 - std::pow(kBeta1, steps_)));
  }

  std::vector<Lot> lots_;
  std::int64_t steps_ = 0;
  at::Tensor fused_steps_;  // The same count on the device. Undefined unless it is fused.
};

}  // namespace

std::unique_ptr<Optimizer> MakeOptimizer(const Tensors& parameters, const OptimizerOptions& options,
                                         bool fused) {
  if (const auto* sgd = std::get_if<SgdOptions>(&options))
    return std::make_unique<Sgd>(parameters, *sgd, fused);
  return std::make_unique<Adam>(parameters, std::get<AdamOptions>(options), fused);
}

}  // namespace regatta::runner
