#include "agent/probes/support/amd_gpus.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string>

#include "agent/probes/support/kernel_files.h"
#include "core/plan/devices.h"

namespace regatta {
namespace {

// Empty for a node that this container may not use, which ROCm does not count either.
std::map<std::string, std::uint64_t> ReadKfdProperties(const std::filesystem::path& node) {
  std::map<std::string, std::uint64_t> properties;
  std::istringstream lines(ReadWord(node / "properties"));
  std::string name;
  for (std::uint64_t value = 0; lines >> name >> value;) properties[name] = value;
  return properties;
}

// Only server cards tell their name.
std::string AmdModelOf(const std::filesystem::path& folder) {
  static const std::map<std::string, std::string> kModels = {
      {"0x738c", "Instinct MI100"},     {"0x7408", "Instinct MI250X"}, {"0x740c", "Instinct MI250"},
      {"0x740f", "Instinct MI210"},     {"0x74a1", "Instinct MI300X"}, {"0x74a5", "Instinct MI325X"},
      {"0x74b5", "Instinct MI300X VF"}, {"0x744c", "Radeon Navi 31"}};
  const std::string id = ReadWord(folder / "device");
  const std::string name = kModels.contains(id) ? kModels.at(id) : ReadWord(folder / "product_name");
  return name.starts_with("AMD") ? name : "AMD " + (name.empty() ? "GPU " + id : name);
}

// The variable lists numbers, or ids.
void KeepVisibleAmdGpus(const char* visible, std::vector<AmdGpu>& gpus) {
  if (visible == nullptr) return;
  std::vector<AmdGpu> kept;
  for (const std::string_view name : absl::StrSplit(visible, ',', absl::SkipEmpty())) {
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      if (name == std::to_string(i) || (name.starts_with("GPU-") && gpus[i].device.id().starts_with(name)))
        kept.push_back(gpus[i]);
    }
  }
  gpus = std::move(kept);
}

}  // namespace

std::vector<AmdGpu> ListAmdGpus(const std::filesystem::path& root) {
  constexpr std::int64_t kMostMemoryOfAnIntegratedGpu = std::int64_t{2} << 30;
  const std::filesystem::path nodes = root / "sys/class/kfd/kfd/topology/nodes";
  std::vector<AmdGpu> gpus;
  for (std::size_t node = 0, count = ListEntries(nodes).size(); node < count; ++node) {
    std::map<std::string, std::uint64_t> properties = ReadKfdProperties(nodes / std::to_string(node));
    if (properties["simd_count"] == 0) continue;
    AmdGpu& gpu = gpus.emplace_back();
    std::error_code ignored;
    gpu.folder = std::filesystem::weakly_canonical(
        root / fmt::format("sys/class/drm/renderD{}/device", properties["drm_render_minor"]), ignored);
    if (const auto sensors = ListEntries(gpu.folder / "hwmon"); !sensors.empty()) gpu.sensors = sensors[0];
    gpu.device.set_vendor(kAmd);
    gpu.device.set_model(AmdModelOf(gpu.folder));
    gpu.device.set_memory(
        static_cast<std::int64_t>(ReadNumber(gpu.folder / "mem_info_vram_total").value_or(0)));
    gpu.device.set_id(properties["unique_id"] != 0 ? fmt::format("GPU-{:016x}", properties["unique_id"])
                                                   : gpu.folder.filename().string());
    gpu.device.set_visible_as(std::to_string(gpus.size() - 1));
  }
  // The partitions of one card share its id.
  for (AmdGpu& gpu : gpus) {
    const auto has_its_id = [&](const AmdGpu& other) { return other.device.id() == gpu.device.id(); };
    if (gpu.device.id().starts_with("GPU-") && std::ranges::count_if(gpus, has_its_id) == 1)
      gpu.device.set_visible_as(gpu.device.id());
  }
  KeepVisibleAmdGpus(std::getenv("ROCR_VISIBLE_DEVICES"), gpus);
  const char* of_hip = std::getenv("HIP_VISIBLE_DEVICES");
  KeepVisibleAmdGpus(of_hip != nullptr ? of_hip : std::getenv("CUDA_VISIBLE_DEVICES"), gpus);
  std::erase_if(gpus, [](const AmdGpu& gpu) {
    return gpu.device.memory() > 0 && gpu.device.memory() <= kMostMemoryOfAnIntegratedGpu;
  });
  for (std::size_t i = 0; i < gpus.size(); ++i) gpus[i].device.set_name(fmt::format("cuda:{}", i));
  return gpus;
}

}  // namespace regatta
