#include "agent/probes/support/nvml.h"

#include <dlfcn.h>
#include <fmt/format.h>

namespace regatta {

bool Nvml::Load(const std::filesystem::path& root) {
  library_ = dlopen((root / "usr/lib/wsl/lib/libnvidia-ml.so.1").c_str(), RTLD_NOW);
  if (library_ == nullptr) library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return library_ != nullptr;
}

std::string Nvml::Explain(int status) {
  switch (status) {
    case kNotSupported:
    case kNoFunction:
      return "not supported";
    case kNoPermission:
      return "no permission";
    case kNoDriver:
      return "the driver is not loaded";
    case kLostGpu:
    case kNeedsReset:
      return "the GPU is lost until it is reset";
    case kVersionMismatch:
      return "the library and the driver differ in version";
    default:
      return fmt::format("error {}", status);
  }
}

void* Nvml::Find(const char* function) {
  const auto [entry, is_new] = functions_.try_emplace(function, nullptr);
  if (is_new) entry->second = dlsym(library_, function);
  return entry->second;
}

}  // namespace regatta
