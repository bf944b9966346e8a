#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

namespace regatta::runner {

// Random tensors on the CPU, from text such as `f32:64x512` or `i64:8x128:30522+bool:8x128`. A third part is
// the number that whole numbers stay below, which is 2 without it. Booleans are true, as in a mask.
std::vector<at::Tensor> RandomInputs(const std::string& text);

// Their types and shapes, in the same form.
std::string DescribeInputs(const std::vector<at::Tensor>& inputs);

}  // namespace regatta::runner
