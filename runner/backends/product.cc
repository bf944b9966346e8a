#include "runner/backends/product.h"

#include <ATen/ATen.h>

#include <cmath>

#include "runner/harness/failure.h"

namespace regatta::runner {

at::Tensor Factors::UnwrittenProduct() const {
  if (a.scalar_type() == at::kChar) return at::full(a.sizes(), INT32_MIN, a.options().dtype(at::kInt));
  return at::full(a.sizes(), NAN, scale.defined() ? a.options().dtype(at::kBFloat16) : a.options());
}

void Factors::MultiplyInto(at::Tensor& product) const {
  if (a.scalar_type() == at::kChar) {
    at::_int_mm_out(product, a, b);
  } else if (scale.defined()) {
    at::_scaled_mm_out(product, a, b, scale, scale, {}, {}, at::kBFloat16);
  } else {
    at::mm_out(product, a, b);
  }
}

Factors RandomFactors(std::int64_t side, at::ScalarType type, c10::Device device) {
  constexpr std::int64_t kTile = 16;
  const bool one_byte = at::elementSize(type) == 1;
  if (one_byte && device.is_cuda() && (side % kTile != 0 || side == kTile))
    throw Failure(kUnsupported, "on CUDA, fp8 and int8 need an n of 32 or more that is a multiple of 16");
  const auto draw = [&] {
    if (type == at::kChar) return at::randint(-127, 128, {side, side}, type).to(device);
    return at::randn({side, side}).to(device, type);
  };
  Factors factors{.a = draw(), .b = draw()};
  // Tensor cores take one-byte types only if the second matrix is stored column by column.
  if (one_byte && device.is_cuda()) factors.b = factors.b.t();
  if (type == at::kFloat8_e4m3fn) factors.scale = at::ones({}, device);
  return factors;
}

}  // namespace regatta::runner
