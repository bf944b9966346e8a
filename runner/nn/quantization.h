#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace regatta::runner {

// How a matrix's weights are stored. Activations are never quantised.
enum class Quant : std::uint8_t { kNone, kInt8, kInt4 };

// `none`, `int8` or `int4`.
Quant QuantNamed(const std::string& name);

// Rows of a matrix, each weight rounded to its nearest step. Scales are bf16, so that every device has the
// same weights.
struct QuantizedRows {
  // int8: values from -127 to 127, and a scale for each row.
  // int4: a byte from 0 to 15 for each weight, and [rows, groups, 2] with each group's scale and zero point.
  at::Tensor values;
  at::Tensor scales;
};

// With kNone the values are the rows themselves. For int4, the columns must fill whole groups.
QuantizedRows Quantize(const at::Tensor& rows, Quant quant);

// In fp32.
at::Tensor Dequantize(const QuantizedRows& rows);

// With its scales.
double MatrixBytes(std::int64_t rows, std::int64_t columns, Quant quant, c10::ScalarType type);

}  // namespace regatta::runner
