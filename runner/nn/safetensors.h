#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>

namespace regatta::runner {

// The floating-point and 64-bit integer tensors of a safetensors file. They view it, mapped into memory.
std::map<std::string, at::Tensor> ReadSafetensors(const std::filesystem::path& file);

// A copy of such a tensor, or of consecutive rows of it. Their pages of the file then no longer count as the
// process's memory.
at::Tensor CopyOutOfFile(const at::Tensor& mapped);

}  // namespace regatta::runner
