#include "runner/nn/quantization.h"

#include <ATen/ATen.h>

#include "runner/kernels/kernels.h"

namespace regatta::runner {
namespace {

// Never zero, so that a row of zeros can be divided by it.
at::Tensor StepSize(const at::Tensor& range, double steps) {
  return (range / steps).clamp_min_(1e-30).to(at::kBFloat16);
}

}  // namespace

Quant QuantNamed(const std::string& name) {
  if (name == "int8") return Quant::kInt8;
  return name == "int4" ? Quant::kInt4 : Quant::kNone;
}

QuantizedRows Quantize(const at::Tensor& rows, Quant quant) {
  if (quant == Quant::kNone) return {.values = rows};
  const at::Tensor exact = rows.to(at::kFloat);
  if (quant == Quant::kInt8) {
    const at::Tensor scales = StepSize(exact.abs().amax(1), 127);
    return {(exact / scales.unsqueeze(1)).round_().clamp_(-127, 127).to(at::kChar), scales};
  }
  const at::Tensor groups = exact.unflatten(1, {-1, kInt4Group});
  const at::Tensor lowest = groups.amin(2, /*keepdim=*/true);
  const at::Tensor scales = StepSize(groups.amax(2, /*keepdim=*/true) - lowest, 15);
  const at::Tensor zeros = (lowest + (scales * 8)).to(at::kBFloat16);
  return {(groups - zeros).div_(scales).round_().add_(8).clamp_(0, 15).to(at::kByte).flatten(1),
          at::cat({scales, zeros}, 2)};
}

at::Tensor Dequantize(const QuantizedRows& rows) {
  at::Tensor values = rows.values.to(at::kFloat);
  if (!rows.scales.defined()) return values;
  const at::Tensor scales = rows.scales.to(at::kFloat);
  if (scales.dim() == 1) return values * scales.unsqueeze(1);
  return (((values.unflatten(1, {-1, kInt4Group}) - 8) * scales.narrow(2, 0, 1)) + scales.narrow(2, 1, 1))
      .flatten(1);
}

double MatrixBytes(std::int64_t rows, std::int64_t columns, Quant quant, c10::ScalarType type) {
  std::int64_t row_bytes = columns * static_cast<std::int64_t>(at::elementSize(type));
  if (quant == Quant::kInt8) row_bytes = columns + 4;
  if (quant == Quant::kInt4) row_bytes = (columns / 2) + (columns / kInt4Group * 4);
  return static_cast<double>(rows) * static_cast<double>(row_bytes);
}

}  // namespace regatta::runner
