#include "runner/nn/weights.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

namespace regatta::runner {

at::Tensor Weights::Add(std::string name, const at::Tensor& initial, bool learned) {
  const at::Tensor laid_out = initial.dim() == 4 ? at::empty_like(initial, layout_).copy_(initial) : initial;
  return all_.emplace_back(Named{std::move(name), laid_out.to(device_).set_requires_grad(learned)}).tensor;
}

std::vector<at::Tensor> Weights::Parameters() const {
  std::vector<at::Tensor> parameters;
  for (const Named& each : all_) {
    if (each.tensor.requires_grad()) parameters.push_back(each.tensor);
  }
  return parameters;
}

double Weights::CountParameters() const {
  std::int64_t count = 0;
  for (const at::Tensor& tensor : Parameters()) count += tensor.numel();
  return static_cast<double>(count);
}

void Overwrite(const at::Tensor& weight, const at::Tensor& values) {
  const at::NoGradGuard no_grad;
  weight.copy_(values);
}

Scope Scope::operator/(const std::string& name) const {
  Scope inner = *this;
  inner.prefix_ += name + ".";
  return inner;
}

at::Tensor Scope::Parameter(const std::string& name, const at::Tensor& initial) const {
  return weights_->Add(prefix_ + name, initial, /*learned=*/true);
}

at::Tensor Scope::Buffer(const std::string& name, const at::Tensor& initial) const {
  return weights_->Add(prefix_ + name, initial, /*learned=*/false);
}

}  // namespace regatta::runner
