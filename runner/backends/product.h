#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace regatta::runner {

// Two square matrices to multiply. A product of int8 ones is in int32, and one of fp8 ones in bf16.
struct Factors {
  // A product filled with an impossible value, so that a check notices elements that were never written.
  at::Tensor UnwrittenProduct() const;
  void MultiplyInto(at::Tensor& product) const;

  at::Tensor a;
  at::Tensor b;
  at::Tensor scale;  // A one, which fp8 products ask for.
};

// They are drawn on the CPU. A side that the device cannot take in that type is `unsupported`.
Factors RandomFactors(std::int64_t side, at::ScalarType type, c10::Device device);

}  // namespace regatta::runner
