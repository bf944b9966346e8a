#include "runner/nn/linear_group.h"

#include <ATen/ATen.h>

namespace regatta::runner {

namespace {

Tensors SplitOutputs(const at::Tensor& all, const std::vector<LinearGroup::Part>& parts) {
  if (parts.size() == 1) return {all};
  at::DimVector sizes;
  for (const LinearGroup::Part& part : parts) sizes.push_back(part.outputs);
  if (!all.is_lazy()) return all.split_with_sizes(sizes, -1);
  // PyTorch's own lazy device returns the parts of a split on the CPU.
  Tensors outputs;
  for (std::int64_t first = 0; const std::int64_t size : sizes)
    outputs.push_back(all.narrow(-1, std::exchange(first, first + size), size));
  return outputs;
}

}  // namespace

Tensors LinearGroup::operator()(const at::Tensor& x) const {
  Tensors outputs;
  if (!frozen) {
    for (const Part& part : parts) outputs.push_back(at::linear(x, part.weight, part.bias));
    return outputs;
  }
  outputs = SplitOutputs(frozen->Multiply(x), parts);
  for (std::size_t i = 0; const Part& part : parts) {
    at::Tensor& y = outputs[i++];
    if (part.bias.defined()) y = y + part.bias;
    if (part.down.defined()) y = y + at::linear(at::linear(x, part.down) * kLoraScale, part.up);
  }
  return outputs;
}

at::Tensor LinearGroup::AddTo(const at::Tensor& sum, const at::Tensor& x) const {
  if (frozen && !parts[0].bias.defined() && !parts[0].down.defined()) return frozen->MultiplyAdd(x, sum);
  return sum + (*this)(x)[0];
}

}  // namespace regatta::runner
