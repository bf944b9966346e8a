#include "runner/math_library.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <dlfcn.h>
#include <torch/version.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Looked up at run time, since which library PyTorch uses is settled only when it is loaded.
template <typename Function>
Function* Lookup(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// The word that follows `prefix` in `text`. Empty if there is none.
std::string WordAfter(const std::string& text, const std::string& prefix) {
  const std::size_t found = text.find(prefix);
  if (found == std::string::npos) return "";
  const std::size_t start = found + prefix.size();
  return text.substr(start, text.find_first_of(" ,\n", start) - start);
}

struct MathLibrary {
  std::string name;
  std::string kernel;
};

// MKL names its code path only through a function that PyTorch's wheels may not export.
std::string MklKernel() {
  struct Version {
    int major, minor, update;
    const char *status, *build, *processor, *platform;
    std::array<void*, 4> room_to_grow;
  } version{};
  for (const char* name : {"MKL_Get_Version", "mkl_serv_get_version"}) {
    if (auto* get_version = Lookup<void(Version*)>(name)) {
      get_version(&version);
      break;
    }
  }
  return version.processor != nullptr ? version.processor : "";
}

MathLibrary CpuMathLibrary(const std::string& config) {
  if (at::hasMKL()) return {"MKL " + WordAfter(config, "Math Kernel Library Version "), MklKernel()};
  auto* openblas_config = Lookup<char*()>("openblas_get_config");
  auto* openblas_kernel = Lookup<char*()>("openblas_get_corename");
  if (openblas_config != nullptr && openblas_kernel != nullptr) {
    return {"OpenBLAS " + WordAfter(openblas_config(), "OpenBLAS "), openblas_kernel()};
  }
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "sgemm_"), &library) == 0) return {};
  const std::string path = library.dli_fname;
  return {path.find("Accelerate") != std::string::npos ? "Accelerate"
                                                       : std::filesystem::path(path).filename().string()};
}

// PyTorch gives 16-bit products to oneDNN where the CPU has instructions for them. Which code runs otherwise
// depends on the build and cannot be asked, so it is left unnamed.
MathLibrary HalfMathLibrary(const std::string& dtype, const std::string& config, Events& events) {
  const auto question =
      c10::Dispatcher::singleton().findOp({Text("mkldnn::_is_mkldnn_", dtype, "_supported"), ""});
  if (!question) return {};
  std::vector<c10::IValue> answer;
  question->callBoxed(answer);
  if (answer.at(0).toBool()) return {"oneDNN " + WordAfter(config, "MKL-DNN v"), at::get_cpu_capability()};
  events.Flag("emulated-precision", Text("PyTorch has no fast ", dtype, " path for this CPU"),
              "Use dtype=fp32 here.");
  return {};
}

}  // namespace

std::string RuntimeVersion() { return Text("pytorch ", TORCH_VERSION); }

void CheckRuntimeVersion() {
  const std::string loaded = WordAfter(at::show_config(), "TORCH_VERSION=");
  if (!loaded.empty() && loaded != TORCH_VERSION) {
    throw Failure("error", "this runner was built for ", RuntimeVersion(), " and has loaded ", loaded,
                  "; check LD_LIBRARY_PATH, or build it again with `regatta-agent runtime add`");
  }
}

void SetThreads(int threads) {
  at::set_num_threads(threads);
  // These two have thread pools of their own, which PyTorch does not reach.
  if (auto* set_threads = Lookup<void(int)>("openblas_set_num_threads")) set_threads(threads);
  setenv("VECLIB_MAXIMUM_THREADS", std::to_string(threads).c_str(), /*overwrite=*/1);
}

void RecordSoftware(const Context& context) {
  const Device& device = context.device;
  const std::string dtype = context.params.Has("dtype") ? context.params.Word("dtype") : "";
  const auto record = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) context.events.Environment(name, value);
  };
  const std::string config = at::show_config();
  record("runtime", RuntimeVersion());
  record("threads", std::to_string(at::get_num_threads()));
  if (device.torch().is_cpu()) {
    const MathLibrary library = dtype == "bf16" || dtype == "fp16"
                                    ? HalfMathLibrary(dtype, config, context.events)
                                    : CpuMathLibrary(config);
    record("math_library", library.name);
    record("math_kernel", library.kernel);
    record("onednn", WordAfter(config, "MKL-DNN v"));
    record("cpu_capability", at::get_cpu_capability());
  } else if (device.torch().is_cuda()) {
    record("math_library", "cuBLAS");
    record("cuda", WordAfter(config, "CUDA Runtime "));
    record("cudnn", WordAfter(config, "CuDNN "));
  } else if (device.torch().is_mps()) {
    record("math_library", "Metal Performance Shaders");
  }
  for (const char* name : {"OPENBLAS_CORETYPE", "MKL_ENABLE_INSTRUCTIONS", "ONEDNN_MAX_CPU_ISA",
                           "ATEN_CPU_CAPABILITY", "OMP_PROC_BIND", "OMP_WAIT_POLICY", "CUDA_VISIBLE_DEVICES",
                           "NVIDIA_TF32_OVERRIDE", "PYTORCH_ENABLE_MPS_FALLBACK"}) {
    if (const char* value = std::getenv(name)) record(name, value);
  }
}

}  // namespace regatta::runner
