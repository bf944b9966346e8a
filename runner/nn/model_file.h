#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <vector>

#include "runner/harness/events.h"

namespace regatta::runner {

// A user's own model, ready to be called. Loading or calling one that PyTorch saved runs its code.
struct LoadedModel {
  std::string format;
  // Returns every tensor of the output, however it is nested.
  std::function<std::vector<at::Tensor>(const std::vector<at::Tensor>&)> run;
  std::vector<at::Tensor> example_inputs;  // On the CPU. Empty if the format does not tell them.
  bool takes_autocast = true;
  bool takes_host_inputs = false;  // Whatever its device.
};

struct ModelOptions {
  c10::Device device = at::kCPU;
  c10::ScalarType type = at::kFloat;
  // For the example inputs' axes that the model leaves open. Zero means the usual size.
  std::int64_t batch = 0;
  std::int64_t length = 0;
};

enum class ModelFormat : std::uint8_t { kTorchScript, kAotInductor, kExport, kOnnx };

// By its content. Throws if it is none of them.
ModelFormat FormatOfModel(const std::filesystem::path& file);

// Throws `unsupported` if the file is fixed to another device or precision.
LoadedModel LoadModelFile(const std::filesystem::path& file, const ModelOptions& options, Events& events);

// On ONNX Runtime, which is loaded by this call. It records which providers ran the model's nodes.
LoadedModel LoadOnnx(const std::filesystem::path& file, const ModelOptions& options, Events& events);

// A folder of transformers' if `pretrained`, or else a torch.export file. Only the Python host can load
// either.
LoadedModel LoadInPython(const std::filesystem::path& path, bool pretrained, const ModelOptions& options);

}  // namespace regatta::runner
