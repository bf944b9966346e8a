#pragma once

#include <cstdint>
#include <optional>

#include "runner/nn/frozen.h"
#include "runner/nn/weights.h"

// Layers name and initialise their tensors as PyTorch's do.
namespace regatta::runner {

// The operations in the products and convolutions of this thread's forward passes so far. A multiply-add is
// two.
double& ForwardFlop();

struct Linear {
  Linear(const Scope& scope, std::int64_t inputs, std::int64_t outputs);
  // One product that gives the outputs of all the parts, side by side. It has their weights as they are now.
  explicit Linear(const std::vector<const Linear*>& parts);
  at::Tensor operator()(const at::Tensor& x, Pass pass, Activation activation = Activation::kNone) const;

  at::Tensor weight;
  at::Tensor bias;
  mutable std::optional<FrozenLinear> frozen;  // From the first frozen pass on.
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
  at::Tensor operator()(const at::Tensor& x, Pass pass) const;
  bool TakesWinograd(const at::Tensor& x, Pass pass) const;
  // Adds the work of computing an output directly to ForwardFlop, and returns the output.
  at::Tensor Counted(at::Tensor y) const;

  Shape shape;
  at::Tensor weight;
  at::Tensor bias;  // Undefined if it has none.
};

struct BatchNorm {
  BatchNorm(const Scope& scope, std::int64_t channels, double of_epsilon = 1e-5, double of_momentum = 0.1);
  at::Tensor operator()(const at::Tensor& x, Pass pass) const;

  double epsilon;
  double momentum;
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor mean;
  at::Tensor variance;
};

// When frozen, the norm is folded into the kernel.
struct NormedConvolution {
  at::Tensor operator()(const at::Tensor& x, Pass pass, const Epilogue& epilogue = {}) const;

  Convolution convolution;  // Without a bias.
  BatchNorm norm;
  mutable std::optional<FrozenConvolution> frozen;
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
