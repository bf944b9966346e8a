#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <vector>

namespace regatta::runner {

// A model that a user saved. Loading one runs its code.
struct ModelFile {
  // TorchScript or an AOTInductor package, told apart by their content. Throws if it is neither, or was
  // compiled for another kind of device.
  ModelFile(const std::filesystem::path& file, c10::Device device);

  bool compiled = false;  // By AOTInductor, with its device and precision fixed.
  // Returns every tensor of the output, however it is nested.
  std::function<std::vector<at::Tensor>(const std::vector<at::Tensor>&)> run;
};

}  // namespace regatta::runner
