#pragma once

#include <ATen/core/ivalue.h>

#include <optional>
#include <string>
#include <vector>

// PyTorch's operators over oneDNN, which have no C++ declarations.
namespace regatta::runner {

// Whether oneDNN is there, and the CPU has instructions for the type. Absent without oneDNN.
std::optional<bool> OneDnnComputes(at::ScalarType type);

// Calls `mkldnn::NAME`, which is such as "_linear_pointwise" or "_linear_pointwise.binary".
c10::IValue CallOneDnn(const std::string& name, std::vector<c10::IValue> arguments);

}  // namespace regatta::runner
