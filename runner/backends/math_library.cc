#include "runner/backends/math_library.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/cpu/Utils.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/version.h>

#include <cstdlib>

#include "runner/devices/blas.h"
#include "runner/harness/failure.h"
#include "runner/kernels/kernels.h"
#include "runner/nn/onednn.h"

namespace regatta::runner {
namespace {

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

MathLibrary CpuMathLibrary(const std::string& config) {
  const Blas blas;
  if (!at::hasMKL()) return {blas.Name(), blas.Kernel()};
  // Another package may have loaded an OpenBLAS, which PyTorch does not use.
  return {"MKL " + WordAfter(config, "Math Kernel Library Version "), blas.MklKernel()};
}

MathLibrary OneDnn(const std::string& config) {
  return {"oneDNN " + WordAfter(config, "MKL-DNN v"), at::get_cpu_capability()};
}

// PyTorch gives 16-bit products to oneDNN where the CPU has instructions for them. Which code runs otherwise
// depends on the build and cannot be asked, so it is left unnamed.
MathLibrary HalfMathLibrary(const std::string& dtype, const std::string& config, Events& events) {
  const std::optional<bool> fast = OneDnnComputes(dtype == "fp16" ? at::kHalf : at::kBFloat16);
  if (!fast) return {};
  if (*fast) return OneDnn(config);
  events.Flag("emulated-precision", Text("PyTorch has no fast ", dtype, " path for this CPU"),
              "Use dtype=fp32 here.");
  return {};
}

MathLibrary Int8MathLibrary(const std::string& config, Events& events) {
  if (at::hasMKLDNN() && at::cpu::is_avx512_vnni_supported()) return OneDnn(config);
  events.Flag("emulated-precision", "PyTorch's fast int8 product needs AVX-512 VNNI, which this CPU lacks",
              "Use dtype=fp32 here.");
  return {};
}

// The one that computes the products.
MathLibrary ChooseLibrary(const Context& context, const std::string& config) {
  const Params& params = context.params;
  // The workload records this library itself.
  if (params.Has("blas") && !params.Is("blas", "torch")) return {};
  if (context.strategy.kernels) return {"Regatta's kernels", UsableKernels().front()->name};
  if (params.Is("dtype", "int8")) return Int8MathLibrary(config, context.events);
  if (params.Is("dtype", "bf16") || params.Is("dtype", "fp16"))
    return HalfMathLibrary(params.Word("dtype"), config, context.events);
  const bool trains = params.Has("epochs");
  if (context.strategy.fused && !context.strategy.blas && !trains && at::hasMKLDNN()) return OneDnn(config);
  return CpuMathLibrary(config);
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
  // The BLAS may have a pool of its own, which PyTorch does not reach. One that follows OpenMP must not be
  // told: OpenBLAS 0.3.34 would then want that many threads even within a parallel loop, such as attention's,
  // and wait for them for ever.
  if (const Blas blas; !blas.FollowsOpenMp()) blas.SetThreads(threads);
}

void RecordSoftware(const Context& context) {
  const Device& device = context.device;
  const auto record = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) context.events.Environment(name, value);
  };
  const std::string config = at::show_config();
  record("runtime", RuntimeVersion());
  record("threads", std::to_string(at::get_num_threads()));
  if (device.torch().is_cpu()) {
    const MathLibrary library = ChooseLibrary(context, config);
    record("math_library", library.name);
    record("math_kernel", library.kernel);
    record("onednn", WordAfter(config, "MKL-DNN v"));
    record("cpu_capability", at::get_cpu_capability());
  } else if (device.torch().is_cuda() && at::detail::getCUDAHooks().hasROCM()) {
    record("math_library", "hipBLAS");
    record("hip", WordAfter(config, "HIP Runtime "));
    record("miopen", WordAfter(config, "MIOpen "));
    if (const char* cards = std::getenv("ROCR_VISIBLE_DEVICES")) record("ROCR_VISIBLE_DEVICES", cards);
    return;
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
