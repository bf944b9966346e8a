#pragma once

#include "runner/kernels/kernels.h"
#include "runner/nn/weight_matrix.h"

namespace regatta::runner {

PanelFormat PanelFormatOf(c10::ScalarType type, Quant quant = Quant::kNone);

// The rows of an fp32 tensor on the CPU, whose leading axes must be evenly spaced.
FloatRows RowsOf(const at::Tensor& tensor);

// Makes matrices that the CPU kernels multiply, with activations in fp32. It places them one after another in
// large blocks, which the system can back with huge pages.
class PanelPacker {
 public:
  explicit PanelPacker(const Kernels& kernels) : kernels_(&kernels) {}

  // The source's columns must be even, or with a Quant a multiple of 32.
  std::unique_ptr<WeightMatrix> Pack(const RowSource& source, Quant quant, c10::ScalarType type);

 private:
  at::Tensor TakeWords(std::int64_t count);

  const Kernels* kernels_;
  at::Tensor unused_;  // The rest of the newest block.
};

}  // namespace regatta::runner
