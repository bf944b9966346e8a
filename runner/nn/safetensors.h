#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>

namespace regatta::runner {

// The floating-point and 64-bit integer tensors of a safetensors file. They view it, mapped into memory.
std::map<std::string, at::Tensor> ReadSafetensors(const std::filesystem::path& file);

}  // namespace regatta::runner
