#include "agent/probes/support/nvidia_gpus.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace regatta {
namespace {

// Applies CUDA_VISIBLE_DEVICES, which NVML ignores. Numbers in it are taken in PCI bus order.
bool IsOfferedToCuda(const std::string& uuid, unsigned index) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr) return true;
  const std::vector<std::string> names = absl::StrSplit(visible, ',', absl::SkipEmpty());
  return std::ranges::any_of(names, [&](const std::string& each) {
    return each == std::to_string(index) || uuid.starts_with(each);
  });
}

void AddNvidiaGpu(Nvml& nvml, Nvml::Handle board, Nvml::Handle own, unsigned index,
                  std::vector<NvidiaGpu>& gpus) {
  v1::Device device;
  device.set_name(fmt::format("cuda:{}", gpus.size()));
  device.set_id(nvml.Text("nvmlDeviceGetUUID", own));
  device.set_visible_as(device.id());
  device.set_model(nvml.Text("nvmlDeviceGetName", own));
  if (Nvml::Memory memory{}; nvml.Call("nvmlDeviceGetMemoryInfo", own, &memory) == Nvml::kSuccess)
    device.set_memory(static_cast<std::int64_t>(memory.total));
  Nvml::MemoryV2 parts{};
  nvml.Call("nvmlDeviceGetMemoryInfo_v2", own, &parts);
  if (IsOfferedToCuda(device.id(), index))
    gpus.push_back({.device = std::move(device), .board = board, .own = own, .reserved = parts.reserved});
}

void AddNvidiaBoard(Nvml& nvml, Nvml::Handle board, unsigned index, std::vector<NvidiaGpu>& gpus) {
  unsigned enabled = 0;
  unsigned pending = 0;
  unsigned slots = 0;
  if (nvml.Call("nvmlDeviceGetMigMode", board, &enabled, &pending) == Nvml::kSuccess && enabled == 1)
    nvml.Call("nvmlDeviceGetMaxMigDeviceCount", board, &slots);
  bool divided = false;
  for (unsigned slot = 0; slot < slots; ++slot) {
    Nvml::Handle instance = nullptr;
    if (nvml.Call("nvmlDeviceGetMigDeviceHandleByIndex", board, slot, &instance) != Nvml::kSuccess) continue;
    AddNvidiaGpu(nvml, board, instance, index, gpus);
    divided = true;
  }
  if (!divided) AddNvidiaGpu(nvml, board, board, index, gpus);
}

}  // namespace

NvidiaGpus ListNvidiaGpus(Nvml& nvml) {
  NvidiaGpus gpus{.status = nvml.Call("nvmlInit_v2")};
  unsigned count = 0;
  if (gpus.status == Nvml::kSuccess) gpus.status = nvml.Call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; gpus.status == Nvml::kSuccess && index < count; ++index) {
    Nvml::Handle board = nullptr;
    const int status = nvml.Call("nvmlDeviceGetHandleByIndex_v2", index, &board);
    status == Nvml::kSuccess ? AddNvidiaBoard(nvml, board, index, gpus.offered)
                             : gpus.unreachable.push_back(status);
  }
  return gpus;
}

}  // namespace regatta
