#include "runner/harness/failure.h"
#include "runner/nn/model_file.h"

#ifdef REGATTA_ONNX_RUNTIME
#define ORT_API_MANUAL_INIT
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>
#include <unistd.h>

#include <map>

#include "runner/files/json_file.h"
#endif

namespace regatta::runner {

#ifndef REGATTA_ONNX_RUNTIME

LoadedModel LoadOnnx(const std::filesystem::path& /*file*/, const ModelOptions& /*options*/,
                     Events& /*events*/) {
  throw Failure(kUnsupported,
                "this runtime was built without ONNX Runtime; install conda-forge's onnxruntime-cpp "
                "beside its PyTorch, and add the runtime again");
}

#else

namespace {

constexpr const char* kCpuProvider = "CPUExecutionProvider";

constexpr std::array<std::pair<ONNXTensorElementDataType, c10::ScalarType>, 10> kOnnxTypes = {
    {{ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, at::kFloat},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, at::kDouble},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, at::kHalf},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, at::kBFloat16},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, at::kLong},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, at::kInt},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16, at::kShort},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, at::kChar},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, at::kByte},
     {ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, at::kBool}}};

std::optional<c10::ScalarType> TorchTypeOf(ONNXTensorElementDataType type) {
  const auto* found = std::ranges::find_if(kOnnxTypes, [&](const auto& each) { return each.first == type; });
  return found != kOnnxTypes.end() ? std::optional(found->second) : std::nullopt;
}

ONNXTensorElementDataType OnnxTypeOf(c10::ScalarType type) {
  return std::ranges::find_if(kOnnxTypes, [&](const auto& each) { return each.second == type; })->first;
}

Ort::Env& OnnxEnvironment() {
  static Ort::Env* const kEnvironment = [] {
    void* const library = dlopen(REGATTA_ONNX_RUNTIME, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw Failure(kUnsupported, "cannot load ONNX Runtime: ", dlerror());
    const OrtApi* api = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"))()->GetApi(
        ORT_API_VERSION);
    if (api == nullptr)
      throw Failure(kUnsupported, "ONNX Runtime is older than this runner; add the runtime again");
    Ort::InitApi(api);
    auto* environment =
        new Ort::Env(ORT_LOGGING_LEVEL_ERROR);  // Never destroyed, since a session may outlive main.
    environment->DisableTelemetryEvents();
    return environment;
  }();
  return *kEnvironment;
}

Ort::SessionOptions SessionOptionsFor(c10::Device device) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(at::get_num_threads());
  options.EnableProfiling((std::filesystem::temp_directory_path() / Text("regatta-onnx-", getpid())).c_str());
  if (device.is_cpu()) return options;
  const std::string provider = device.is_cuda() ? "CUDAExecutionProvider" : "CoreMLExecutionProvider";
  if (std::ranges::count(Ort::GetAvailableProviders(), provider) == 0)
    throw Failure(kUnsupported, "this ONNX Runtime has no ", provider,
                  "; set device=cpu, or install a build that has");
  if (!device.is_cuda()) {
    options.AppendExecutionProvider("CoreML");
    return options;
  }
  OrtCUDAProviderOptionsV2* cuda = nullptr;
  const char* key = "use_tf32";
  const char* value = at::globalContext().allowTF32CuBLAS() ? "1" : "0";
  Ort::ThrowOnError(Ort::GetApi().CreateCUDAProviderOptions(&cuda));
  Ort::ThrowOnError(Ort::GetApi().UpdateCUDAProviderOptions(cuda, &key, &value, 1));
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  Ort::GetApi().ReleaseCUDAProviderOptions(cuda);
  return options;
}

// For an axis that the file leaves open.
std::int64_t OpenAxisSize(std::size_t axis, std::size_t axes, const std::string& name,
                          const ModelOptions& options) {
  constexpr std::int64_t kUsualLength = 128;
  constexpr std::int64_t kUsualImageSide = 224;
  const auto says = [&](const char* word) { return Lower(name).find(word) != std::string::npos; };
  if (axis == 0 || says("batch")) return std::max<std::int64_t>(options.batch, 1);
  if (says("past") && !says("+")) return 0;  // A language model's cache starts empty.
  if (says("channel")) return 3;
  if (options.length > 0) return options.length;
  return axes == 4 ? kUsualImageSide : kUsualLength;
}

at::Tensor ExampleValues(const std::string& name, at::IntArrayRef shape, c10::ScalarType type) {
  const auto says = [&](const char* word) { return Lower(name).find(word) != std::string::npos; };
  if (says("mask")) return at::ones(shape, type);
  if (at::isFloatingType(type)) return at::randn(shape).to(type);
  if (type == at::kBool || says("type")) return at::zeros(shape, type);
  return at::randint(2, shape, type);  // The file does not tell how many ids there are.
}

class OnnxSession {
 public:
  OnnxSession(const std::filesystem::path& file, const ModelOptions& options, Events& events)
      : device_(options.device), events_(events), session_(Open(file, options.device)) {
    const Ort::AllocatorWithDefaultOptions allocator;
    for (std::size_t i = 0; i < session_.GetInputCount(); ++i)
      input_names_.emplace_back(session_.GetInputNameAllocated(i, allocator).get());
    for (std::size_t i = 0; i < session_.GetOutputCount(); ++i)
      output_names_.emplace_back(session_.GetOutputNameAllocated(i, allocator).get());
  }
  OnnxSession(const OnnxSession&) = delete;
  ~OnnxSession() {
    if (profiles_) std::filesystem::remove(EndProfile());
  }

  std::vector<at::Tensor> ExampleInputs(const ModelOptions& options) const {
    std::vector<at::Tensor> inputs;
    bool has_open_batch = false;
    bool has_open_length = false;
    for (const std::string& name : input_names_) {
      const Ort::TypeInfo info = session_.GetInputTypeInfo(inputs.size());
      const auto type = info.GetONNXType() == ONNX_TYPE_TENSOR
                            ? TorchTypeOf(info.GetTensorTypeAndShapeInfo().GetElementType())
                            : std::nullopt;
      if (!type) throw Failure(kUnsupported, "the input ", name, " is not a tensor of numbers");
      std::vector<std::int64_t> shape = info.GetTensorTypeAndShapeInfo().GetShape();
      std::vector<const char*> axes(shape.size());
      info.GetTensorTypeAndShapeInfo().GetSymbolicDimensions(axes.data(), axes.size());
      has_open_batch |= !shape.empty() && (shape[0] < 0 || shape[0] == options.batch);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        has_open_length |= axis > 0 && shape[axis] < 0;
        if (shape[axis] < 0) shape[axis] = OpenAxisSize(axis, shape.size(), axes[axis], options);
      }
      inputs.push_back(ExampleValues(name, shape, *type));
    }
    if (options.batch > 0 && !has_open_batch)
      throw Failure(kBadInput, "the file fixes its batch, so batch=", options.batch, " cannot be used");
    if (options.length > 0 && !has_open_length)
      throw Failure(kBadInput, "the file leaves no axis open for length=", options.length);
    return inputs;
  }

  std::vector<at::Tensor> Run(const std::vector<at::Tensor>& inputs) {
    const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::vector<Ort::Value> values;
    values.reserve(inputs.size());
    for (const at::Tensor& x : inputs) {
      values.push_back(Ort::Value::CreateTensor(host, x.data_ptr(), x.nbytes(), x.sizes().data(),
                                                x.sizes().size(), OnnxTypeOf(x.scalar_type())));
    }
    std::vector<at::Tensor> outputs;
    for (Ort::Value& value :
         session_.Run(Ort::RunOptions(), Pointers(input_names_).data(), values.data(), values.size(),
                      Pointers(output_names_).data(), output_names_.size())) {
      const auto type =
          value.IsTensor() ? TorchTypeOf(value.GetTensorTypeAndShapeInfo().GetElementType()) : std::nullopt;
      if (!type) continue;
      const auto owner = std::make_shared<Ort::Value>(std::move(value));
      outputs.push_back(at::from_blob(
          owner->GetTensorMutableRawData(), owner->GetTensorTypeAndShapeInfo().GetShape(), [owner](void*) {},
          *type));
    }
    if (profiles_) RecordProviders();
    return outputs;
  }

 private:
  static Ort::Session Open(const std::filesystem::path& file, c10::Device device) {
    const Ort::Env& environment = OnnxEnvironment();
    return {environment, file.c_str(), SessionOptionsFor(device)};
  }

  static std::vector<const char*> Pointers(const std::vector<std::string>& names) {
    std::vector<const char*> pointers(names.size());
    std::ranges::transform(names, pointers.begin(), &std::string::c_str);
    return pointers;
  }

  std::filesystem::path EndProfile() {
    profiles_ = false;
    return session_.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
  }

  // A provider may accept a session and then leave nodes to the CPU, so the first call's profile is asked.
  void RecordProviders() {
    const std::filesystem::path profile = EndProfile();
    std::map<std::string, double> time;
    double total = 0;
    for (const nlohmann::json& event : ReadJson(profile, std::identity())) {
      const std::string provider = event.value(nlohmann::json::json_pointer("/args/provider"), "");
      if (provider.empty()) continue;
      time[provider] += event.value("dur", 0.0);
      total += event.value("dur", 0.0);
    }
    std::filesystem::remove(profile);
    std::string providers;
    for (const auto& each : time) providers += Text(providers.empty() ? "" : ", ", each.first);
    events_.Environment("provider", providers);
    if (device_.is_cpu() || !time.contains(kCpuProvider)) return;
    if (time.size() == 1)
      throw Failure(kUnsupported, "ONNX Runtime ran none of this model on ", device_.str());
    // A few small nodes that compute shapes always stay on the CPU.
    if (const double share = time[kCpuProvider] / total; share > 0.1) {
      events_.Flag("cpu-fallback", Text(std::lround(100 * share), "% of the first call ran on the CPU"),
                   "Export the model with operators that the provider has.");
    }
  }

  c10::Device device_;
  Events& events_;
  Ort::Session session_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  bool profiles_ = true;
};

// What ONNX Runtime refuses is about the file or the inputs, unless it is about memory.
template <typename Work>
auto WithOnnxErrors(const std::string& what, const Work& work) {
  try {
    return work();
  } catch (const Ort::Exception& error) {
    const std::string message = error.what();
    throw Failure(message.find("Failed to allocate") != std::string::npos ? kOutOfMemory : kBadInput,
                  "ONNX Runtime cannot run ", what, ": ", message);
  }
}

}  // namespace

LoadedModel LoadOnnx(const std::filesystem::path& file, const ModelOptions& options, Events& events) {
  const auto session =
      WithOnnxErrors(file, [&] { return std::make_shared<OnnxSession>(file, options, events); });
  events.Environment("math_library", Text("ONNX Runtime 1.", ORT_API_VERSION));
  events.Environment("math_kernel", "");
  const auto run = [session, what = file.string() + " on these inputs (try another length or input)"](
                       const std::vector<at::Tensor>& inputs) {
    return WithOnnxErrors(what, [&] { return session->Run(inputs); });
  };
  return {.format = "ONNX",
          .run = run,
          .example_inputs = session->ExampleInputs(options),
          .takes_autocast = false,
          .takes_host_inputs = true};
}

#endif

}  // namespace regatta::runner
