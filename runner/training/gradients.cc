#include "runner/training/gradients.h"

#include <ATen/ATen.h>

#include "runner/harness/failure.h"

namespace regatta::runner {

void Gradients::Compute(const std::vector<at::Tensor>& parameters, const std::function<at::Tensor()>& loss) {
  constexpr int kStepsBeforeGrowth = 2000;
  constexpr double kSmallestScale = 0x1p-10;
  const auto forward = [&] {
    for (const at::Tensor& parameter : parameters) parameter.mutable_grad().reset();
    const Autocast autocast = Precision();
    return loss();
  };
  if (type_ != at::kHalf) {
    forward().backward();
    return;
  }
  for (;;) {
    (forward() * scale_).backward();
    if (Unscale(parameters)) break;
    scale_ /= 2;
    clean_steps_ = 0;
    if (scale_ < kSmallestScale)
      throw Failure(kDiverged, "the gradients are not finite in fp16 at any loss scale");
  }
  if (++clean_steps_ % kStepsBeforeGrowth == 0) scale_ *= 2;
}

// Returns whether they are all finite.
bool Gradients::Unscale(const std::vector<at::Tensor>& parameters) const {
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters.size());
  for (const at::Tensor& parameter : parameters) gradients.push_back(parameter.grad());
  at::Tensor overflowed = at::zeros({1}, device_);
  at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflowed, at::full({1}, 1 / scale_, device_));
  return overflowed.item<float>() == 0;
}

}  // namespace regatta::runner
