#pragma once

#include <cstdint>

#include "runner/nn/weights.h"

// Layers name and initialise their tensors as PyTorch's do.
namespace regatta::runner {

enum class Mode : std::uint8_t { kTrain, kEvaluate };

// The operations in the products and convolutions of this thread's forward passes so far. A multiply-add is
// two.
double& ForwardFlop();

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

struct BatchNorm {
  BatchNorm(const Scope& scope, std::int64_t channels, double of_epsilon = 1e-5, double of_momentum = 0.1);
  at::Tensor operator()(const at::Tensor& x, Mode mode) const;

  double epsilon;
  double momentum;
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor mean;
  at::Tensor variance;
};

struct LayerNorm {
  LayerNorm(const Scope& scope, std::int64_t width, double of_epsilon);
  at::Tensor operator()(const at::Tensor& x) const;

  double epsilon;
  at::Tensor weight;
  at::Tensor bias;
};

// Replaces a tensor's values with draws from a normal distribution, or with zeros if the deviation is zero.
void Redraw(const at::Tensor& tensor, double deviation);

}  // namespace regatta::runner
