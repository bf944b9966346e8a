#include "runner/nn/model_file.h"

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/serialization/import.h>

#include <cstdlib>
#include <fstream>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

void Flatten(const c10::IValue& value, std::vector<at::Tensor>& tensors) {
  if (value.isTensor()) {
    tensors.push_back(value.toTensor());
  } else if (value.isTuple()) {
    for (const c10::IValue& each : value.toTupleRef().elements()) Flatten(each, tensors);
  } else if (value.isList()) {
    for (const c10::IValue& each : value.toListRef()) Flatten(each, tensors);
  } else if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) Flatten(entry.value(), tensors);
  }
}

// PyTorch's formats are zip archives, whose list of names is at the end.
std::string EndOf(const std::filesystem::path& file) {
  constexpr std::int64_t kBytes = 4 << 20;
  std::ifstream stream(file, std::ios::binary | std::ios::ate);
  if (!stream || !std::filesystem::is_regular_file(file))
    throw Failure(kBadInput, "cannot read the file ", file.string());
  stream.seekg(std::max<std::int64_t>(static_cast<std::int64_t>(stream.tellg()) - kBytes, 0));
  return Text(stream.rdbuf());
}

LoadedModel LoadAotInductor(const std::filesystem::path& file, c10::Device device) {
  setenv("AOTI_RUNTIME_CHECK_INPUTS", "1",
         /*overwrite=*/1);  // Or inputs of another shape would be read as its own.
  const auto package = std::make_shared<torch::inductor::AOTIModelPackageLoader>(file.string());
  if (const std::string kind = package->get_metadata()["AOTI_DEVICE_KEY"];
      c10::Device(kind).type() != device.type())
    throw Failure(kUnsupported, file.string(), " was compiled for ", kind, ", not for ", device);
  return {.format = "AOTInductor",
          .run = [package](const std::vector<at::Tensor>& inputs) { return package->run(inputs); }};
}

LoadedModel LoadTorchScript(const std::filesystem::path& file, c10::Device device) {
  torch::jit::Module module = torch::jit::load(file.string(), device);
  module.eval();
  return {.format = "TorchScript", .run = [module](const std::vector<at::Tensor>& inputs) mutable {
            std::vector<at::Tensor> outputs;
            Flatten(module.forward({inputs.begin(), inputs.end()}), outputs);
            return outputs;
          }};
}

}  // namespace

ModelFormat FormatOfModel(const std::filesystem::path& file) {
  const auto holds = [names = EndOf(file)](const char* name) {
    return names.find(name) != std::string::npos;
  };
  // An ONNX file is a Protobuf message that starts with its first field, the version.
  if (std::ifstream(file, std::ios::binary).get() == 0x08) return ModelFormat::kOnnx;
  if (holds("data/aotinductor/")) return ModelFormat::kAotInductor;
  if (holds("/constants.pkl")) return ModelFormat::kTorchScript;
  // The second is the layout up to PyTorch 2.7.
  if (holds("models/model.json") || holds("serialized_exported_program.json")) return ModelFormat::kExport;
  throw Failure(
      kBadInput, file.string(),
      " is not ONNX, TorchScript, a torch.export file or an AOTInductor package. A file from torch.save "
      "has no graph to run; save the model with torch.export.save");
}

LoadedModel LoadModelFile(const std::filesystem::path& file, const ModelOptions& options, Events& events) {
  const ModelFormat format = FormatOfModel(file);
  if (format == ModelFormat::kTorchScript) return LoadTorchScript(file, options.device);
  if (format == ModelFormat::kExport) return LoadInPython(file, /*pretrained=*/false, options);
  const bool is_onnx = format == ModelFormat::kOnnx;
  if (options.type != at::kFloat) {
    throw Failure(kUnsupported, is_onnx
                                    ? "an ONNX file keeps the precision that it was saved with"
                                    : "an AOTInductor package keeps the precision that it was compiled with");
  }
  return is_onnx ? LoadOnnx(file, options, events) : LoadAotInductor(file, options.device);
}

}  // namespace regatta::runner
