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

// Both formats are zip archives, whose list of names is at the end.
std::string EndOf(const std::filesystem::path& file) {
  constexpr std::int64_t kBytes = 4 << 20;
  std::ifstream stream(file, std::ios::binary | std::ios::ate);
  if (!stream || !std::filesystem::is_regular_file(file))
    throw Failure(kBadInput, "cannot read the file ", file.string());
  stream.seekg(std::max<std::int64_t>(static_cast<std::int64_t>(stream.tellg()) - kBytes, 0));
  return Text(stream.rdbuf());
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& file, c10::Device device) {
  const auto holds = [names = EndOf(file)](const char* name) {
    return names.find(name) != std::string::npos;
  };
  compiled = holds("data/aotinductor/");
  if (compiled) {
    setenv("AOTI_RUNTIME_CHECK_INPUTS", "1",
           /*overwrite=*/1);  // Or inputs of another shape would be read as its own.
    const auto package = std::make_shared<torch::inductor::AOTIModelPackageLoader>(file.string());
    if (const std::string kind = package->get_metadata()["AOTI_DEVICE_KEY"];
        c10::Device(kind).type() != device.type())
      throw Failure(kUnsupported, file.string(), " was compiled for ", kind, ", not for ", device);
    run = [package](const std::vector<at::Tensor>& inputs) { return package->run(inputs); };
  } else if (holds("/constants.pkl")) {
    torch::jit::Module module = torch::jit::load(file.string(), device);
    module.eval();
    run = [module](const std::vector<at::Tensor>& inputs) mutable {
      std::vector<at::Tensor> outputs;
      Flatten(module.forward({inputs.begin(), inputs.end()}), outputs);
      return outputs;
    };
  } else {
    throw Failure(kBadInput, file.string(),
                  " is neither TorchScript nor an AOTInductor package; save it with "
                  "torch.jit.save or torch._inductor.aoti_compile_and_package, not with torch.save or "
                  "torch.export.save");
  }
}

}  // namespace regatta::runner
