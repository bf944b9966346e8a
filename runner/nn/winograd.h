#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

// 3×3 convolutions of stride 1 on a CPU, by Winograd's F(4×4, 3×3) (Lavin and Gray, 2016). Each tile of 4×4
// outputs becomes 36 points, and takes 36 multiplications where the direct way takes 144. Rounding errors are
// about ten times as large. Images and kernels are fp32, and results are channels-last.
namespace regatta::runner {

// Whether the functions below take such a convolution, and it is large enough to gain by them.
bool SuitsWinograd(const at::Tensor& x, const at::Tensor& weight, std::int64_t stride, std::int64_t padding);

// A kernel's points, as [output, 36, input].
at::Tensor WinogradKernel(const at::Tensor& weight);

// Takes a WinogradKernel, and has no gradient.
at::Tensor WinogradInference(const at::Tensor& x, const at::Tensor& kernel, std::int64_t padding);

// Takes the weight itself, and has gradients for both tensors.
at::Tensor WinogradConvolution(const at::Tensor& x, const at::Tensor& weight, std::int64_t padding);

}  // namespace regatta::runner
