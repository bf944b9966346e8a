#include "core/plan/devices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/plan/ranks.h"
#include "core/types/workload_names.h"

namespace regatta {

std::string KindOf(std::string_view device) { return std::string(device.substr(0, device.find(':'))); }

AssignedDevices::AssignedDevices(const v1::Agent& agent, const v1::Task& task)
    : kind(KindOf(task.device())), wanted(DevicesPerNode(task)) {
  bool reached = task.device() == kind;
  const auto is_drained = [&](const v1::Device& device) {
    return agent.drained().contains(device.name()) || std::ranges::count(task.drained(), device.name()) > 0;
  };
  if (task.workload() == kHealth && reached) {
    const auto in_service = std::ranges::count_if(agent.devices(), [&](const v1::Device& each) {
      return KindOf(each.name()) == kind && !is_drained(each);
    });
    wanted = std::max(static_cast<int>(in_service), 1);
  }
  for (const v1::Device& device : agent.devices()) {
    ++on_agent[KindOf(device.name())];
    has_amd_gpus |= device.vendor() == kAmd;
    reached |= device.name() == task.device();
    if (!reached || KindOf(device.name()) != kind || std::ssize(devices) == wanted) continue;
    if (is_drained(device)) {
      if (drained.empty()) drained = device.name();
    } else {
      devices.push_back(device);
    }
  }
  if (std::ssize(devices) == wanted && drained != task.device()) drained.clear();
}

std::vector<std::string> AssignedDevices::Names() const {
  std::vector<std::string> names;
  std::ranges::transform(devices, std::back_inserter(names), &v1::Device::name);
  return names;
}

std::map<std::string, std::string> AssignedDevices::Variables() const {
  std::map<std::string, std::string> variables;
  if (on_agent.contains("cuda")) variables["CUDA_VISIBLE_DEVICES"] = "";
  if (has_amd_gpus) variables["ROCR_VISIBLE_DEVICES"] = variables["HIP_VISIBLE_DEVICES"] = "";
  if (devices.empty() || devices[0].visible_as().empty()) return variables;

  std::vector<std::string> names;
  std::ranges::transform(devices, std::back_inserter(names), &v1::Device::visible_as);
  const std::string list = fmt::to_string(fmt::join(names, ","));
  if (kind == "cuda") variables["CUDA_VISIBLE_DEVICES"] = list;
  if (kind == "cuda" && has_amd_gpus) {
    // ROCm applies the first of these, and the other two then count among the cards that are left.
    variables["ROCR_VISIBLE_DEVICES"] = list;
    variables["HIP_VISIBLE_DEVICES"] = variables["CUDA_VISIBLE_DEVICES"] =
        fmt::to_string(fmt::join(std::views::iota(std::size_t{0}, devices.size()), ","));
  }
  if (kind == "hpu") variables["HABANA_VISIBLE_MODULES"] = list;
  // Gaudi's PyTorch picks from that list only for a rank of several. A lone process takes any free card.
  if (kind == "hpu" && devices.size() == 1) variables["HLS_MODULE_ID"] = list;
  if (kind == "xla" && std::ssize(devices) < on_agent.at(kind)) {
    // libtpu must also be told the shape of the part that it gets.
    variables["TPU_VISIBLE_CHIPS"] = list;
    variables["TPU_PROCESS_BOUNDS"] = "1,1,1";
    variables["TPU_CHIPS_PER_PROCESS_BOUNDS"] =
        devices.size() == 4 ? "2,2,1" : fmt::format("1,{},1", devices.size());
  }
  return variables;
}

}  // namespace regatta
