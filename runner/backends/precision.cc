#include "runner/backends/precision.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>

#include <cstdlib>
#include <string_view>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// A GPU without TF32 accepts the setting and computes in fp32. So this multiplies a value that only TF32
// rounds to 1.
bool RoundsLikeTf32(c10::Device device) {
  constexpr std::int64_t kSize = 512;
  const auto options = at::device(device).dtype(at::kFloat);
  return at::full({kSize, kSize}, 1 + 0x1p-12, options).mm(at::eye(kSize, options)).max().item<float>() == 1;
}

// NVIDIA's cards got bf16 and TF32 together. Older ones, such as the V100 and the T4, emulate bf16.
bool EmulatesBf16(c10::Device device) {
  const char* allowed = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (!device.is_cuda() || at::detail::getCUDAHooks().hasROCM() ||
      (allowed != nullptr && std::string_view(allowed) == "0"))
    return false;
  at::globalContext().setAllowTF32CuBLAS(true);
  return !RoundsLikeTf32(device);
}

}  // namespace

bool IsEmulated(const Device& device, const std::string& dtype) {
  if (dtype != "bf16") return false;
  if (!device.torch().is_cpu()) return EmulatesBf16(device.torch());
#ifdef __x86_64__
  return !__builtin_cpu_supports("avx512bf16");
#else
  return true;
#endif
}

c10::ScalarType UsePrecision(const Device& device, const std::string& dtype) {
  const c10::Device place = device.torch();
  const bool tf32 = dtype == "tf32";
  if (place.is_cuda()) {
    at::globalContext().setAllowTF32CuBLAS(tf32);
    at::globalContext().setAllowTF32CuDNN(tf32);
  }
  // AMD's cards multiply fp8 in a format of their own.
  const bool has_fp8 = place.is_cuda() && !at::detail::getCUDAHooks().hasROCM();
  if ((tf32 && !(place.is_cuda() && RoundsLikeTf32(place))) ||
      (dtype == "fp64" && (place.is_mps() || device.defers())) || (dtype == "fp8" && !has_fp8) ||
      (dtype == "int8" && !place.is_cuda() && !place.is_cpu()) || (dtype != "fp32" && place.is_lazy())) {
    throw Failure(kUnsupported, "this ", device.kind(), " device has no ", dtype,
                  dtype == "fp8" ? ", which needs CUDA of compute capability 8.9 or later" : "");
  }
  if (dtype == "fp16") return at::kHalf;
  if (dtype == "bf16") return at::kBFloat16;
  if (dtype == "fp8") return at::kFloat8_e4m3fn;
  if (dtype == "int8") return at::kChar;
  return dtype == "fp64" ? at::kDouble : at::kFloat;
}

c10::ScalarType ApplyPrecision(const Context& context) {
  const std::string& dtype = context.params.Word("dtype");
  if (context.device.torch().is_cuda()) {
    if (IsEmulated(context.device, dtype))
      context.events.Flag("emulated-precision", "this GPU has no bf16 instructions, so PyTorch emulates them",
                          "Use dtype=fp16 here.");
    context.events.Environment("tf32", dtype == "tf32" ? "on" : "off");
  }
  return UsePrecision(context.device, dtype);
}

Autocast::Autocast(c10::DeviceType device, c10::ScalarType type)
    : device_(device), enabled_(type == at::kHalf || type == at::kBFloat16) {
  if (!enabled_) return;
  at::autocast::set_autocast_dtype(device, type);
  at::autocast::set_autocast_enabled(device, true);
}

Autocast::~Autocast() {
  if (!enabled_) return;
  at::autocast::set_autocast_enabled(device_, false);
  at::autocast::clear_cache();  // It holds 16-bit copies of weights that the optimiser is about to change.
}

}  // namespace regatta::runner
