#include "runner/loops/gradients.h"

#include <ATen/ATen.h>

#include "runner/harness/failure.h"

namespace regatta::runner {

Gradients::Gradients(const Context& context, std::vector<at::Tensor> parameters)
    : device_(context.device), type_(ApplyPrecision(context)), parameters_(std::move(parameters)) {
  if (context.group.size() > 1) reducer_.emplace(context.group, parameters_);
}

void Gradients::Compute(const std::function<at::Tensor()>& loss, double gain) {
  constexpr int kStepsBeforeGrowth = 2000;
  constexpr double kSmallestScale = 0x1p-10;
  const auto forward = [&] {
    for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
    const Autocast autocast = Precision();
    return loss();
  };
  const auto backward = [&](const at::Tensor& value, double factor) {
    value.backward(at::full({}, factor, value.options()));
    if (reducer_) reducer_->Finish();
    if (device_.torch().is_hpu()) device_.EndStep();  // Gaudi wants the optimiser in a graph of its own.
  };
  if (type_ != at::kHalf) {
    backward(forward(), gain);
    return;
  }
  // An overflow on one rank shows in every rank's sums, so they all try again.
  for (;;) {
    backward(forward(), gain * scale_);
    if (Unscale()) break;
    scale_ /= 2;
    clean_steps_ = 0;
    if (scale_ < kSmallestScale)
      throw Failure(kDiverged, "the gradients are not finite in fp16 at any loss scale");
  }
  if (++clean_steps_ % kStepsBeforeGrowth == 0) scale_ *= 2;
}

// Returns whether they are all finite.
bool Gradients::Unscale() const {
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) gradients.push_back(parameter.grad());
  at::Tensor overflowed = at::zeros({1}, device_.torch());
  at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflowed,
                                                 at::full({1}, 1 / scale_, device_.torch()));
  return overflowed.item<float>() == 0;
}

}  // namespace regatta::runner
