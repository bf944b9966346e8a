#pragma once

#include "runner/nn/weight_matrix.h"
#include "runner/nn/weights.h"

namespace regatta::runner {

// One or more linear layers with the same input, such as attention's queries, keys and values.
struct LinearGroup {
  struct Part {
    std::int64_t outputs = 0;
    at::Tensor weight;  // Only if it is trained.
    at::Tensor bias;    // May be undefined.
    // LoRA's adapter, if it has one: the output gains kLoraScale × up × down × x.
    at::Tensor down;
    at::Tensor up;
  };

  // Each part's output.
  Tensors operator()(const at::Tensor& x) const;
  // `sum` plus the only part's output. It may overwrite `sum`.
  at::Tensor AddTo(const at::Tensor& sum, const at::Tensor& x) const;

  std::vector<Part> parts;
  std::shared_ptr<WeightMatrix>
      frozen;  // The weights of all parts, one above the other, unless they are trained.
};

// Alpha over the rank.
inline constexpr double kLoraScale = 2;

}  // namespace regatta::runner
