#pragma once

#include <vector>

#include "runner/nn/pass.h"

// Layers whose weights will not change. Those are cast to autocast's precision once and, on a CPU, packed in
// the order that oneDNN reads for an input like the example.
namespace regatta::runner {

class FrozenLinear {
 public:
  FrozenLinear(const at::Tensor& weight, const at::Tensor& bias, const at::Tensor& example, bool blas);
  at::Tensor operator()(const at::Tensor& x, Activation activation) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

class FrozenConvolution {
 public:
  FrozenConvolution(const at::Tensor& weight, const at::Tensor& bias, std::int64_t stride,
                    std::int64_t padding, const at::Tensor& example, bool winograd);
  at::Tensor operator()(const at::Tensor& x, Pass pass, const Epilogue& epilogue) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  std::vector<std::int64_t> stride_;
  std::vector<std::int64_t> padding_;
  bool winograd_;
};

}  // namespace regatta::runner
