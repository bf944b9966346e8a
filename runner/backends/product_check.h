#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace regatta::runner {

// Throws `wrong-output` unless `product` is a × b to within what `dtype` allows, by an fp64 product on the
// CPU. Up to 1,024 rows are all compared. Of more, 256 spread evenly are, and the rest must be finite.
void CheckProduct(const at::Tensor& a, const at::Tensor& b, const at::Tensor& product,
                  const std::string& dtype);

}  // namespace regatta::runner
