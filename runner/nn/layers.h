#pragma once

#include <cstdint>

#include "runner/nn/weights.h"

// Layers name and initialise their tensors as PyTorch's do.
namespace regatta::runner {

enum class Mode : std::uint8_t { kTrain, kEvaluate };

struct Linear {
  Linear(const Scope& scope, std::int64_t inputs, std::int64_t outputs);
  at::Tensor operator()(const at::Tensor& x) const;

  at::Tensor weight;
  at::Tensor bias;
};

struct Convolution {
  struct Shape {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t kernel = 1;
    std::int64_t stride = 1;
    std::int64_t padding = 0;
    bool bias = true;
  };

  Convolution(const Scope& scope, const Shape& of_shape);
  at::Tensor operator()(const at::Tensor& x) const;

  Shape shape;
  at::Tensor weight;
  at::Tensor bias;  // Undefined if it has none.
};

}  // namespace regatta::runner
