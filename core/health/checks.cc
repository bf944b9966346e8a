#include "core/health/checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

namespace regatta {
namespace {

constexpr const char* kSlowDevice =
    "See that nothing else runs on it, and that it is cool and not capped. If it stays slow, have it "
    "replaced.";
constexpr const char* kSlowSlot =
    "Reseat the card or its riser, or move it to a full slot. If it is rented, ask for another machine.";
constexpr const char* kSlowFabric =
    "Check the bridges, the fabric manager and that peer access is on. If it is rented, ask for another "
    "machine.";
constexpr const char* kOtherHardware = "Compare it with what was ordered.";

using enum ComparedValue::Kind;

constexpr auto kComparedValues = std::to_array<ComparedValue>({
    {"cpus", "", kCount, "Compare it with what was ordered, and with the container's limit."},
    {"memory", "bytes", kSize, kOtherHardware},
    {"pcie_width", "", kCount, kSlowSlot},
    {"pcie_generation", "", kCount,
     "The slot, the host or its firmware is older than the card, which slows only copies to and from the "
     "host."},
    {"fabric_links", "", kCount, kSlowFabric},
    {"power_limit", "W", kSize,
     "Somebody capped it. Raise it with nvidia-smi -pl or amd-smi set, or ask the machine's owner."},
    {"fp64", "GFLOP/s", kProduct, kSlowDevice},
    {"fp32", "GFLOP/s", kProduct, kSlowDevice},
    {"tf32", "GFLOP/s", kProduct, kSlowDevice},
    {"fp16", "GFLOP/s", kProduct, kSlowDevice},
    {"bf16", "GFLOP/s", kProduct, kSlowDevice},
    {"fp8", "GFLOP/s", kProduct, kSlowDevice},
    {"memory_bandwidth", "GB/s", kBandwidth, kSlowDevice},
    {"host_link", "GB/s", kLink, kSlowSlot},
    {"peer_link", "GB/s", kLink, kSlowFabric},
    {"slowest_peer_link", "GB/s", kLink, kSlowFabric},
});

}  // namespace

bool IsWorseVerdict(std::string_view verdict, std::string_view than) {
  constexpr std::array<std::string_view, 5> kBestFirst = {"", health::kPass, health::kWarn, health::kUnknown,
                                                          health::kFail};
  return std::ranges::find(kBestFirst, verdict) > std::ranges::find(kBestFirst, than);
}

bool IsAcceptableVerdict(std::string_view verdict, bool allow_unknown) {
  return !IsWorseVerdict(verdict, allow_unknown ? health::kUnknown : health::kWarn);
}

HealthCheck& AddCheck(v1::DeviceHealth& device, std::string_view name, std::string_view verdict,
                      std::string_view evidence, std::string_view remedy) {
  HealthCheck& check = *device.add_checks();
  check.set_name(name);
  check.set_verdict(verdict);
  check.set_evidence(evidence);
  if (verdict != health::kPass) check.set_remedy(remedy);
  if (IsWorseVerdict(verdict, device.verdict())) device.set_verdict(verdict);
  return check;
}

std::optional<double> HealthValue(const v1::DeviceHealth& device, std::string_view name) {
  const auto found = device.values().find(name);
  return found == device.values().end() ? std::nullopt : std::optional(found->second);
}

bool WasMeasured(const v1::DeviceHealth& device) { return device.values().contains("memory_bandwidth"); }

std::string SummarizeHealth(const v1::HealthReport& report) {
  constexpr std::size_t kMostListed = 3;
  std::vector<std::string> parts;
  for (const v1::DeviceHealth& device : report.devices()) {
    for (const HealthCheck& check : device.checks()) {
      if (check.verdict() == report.verdict())
        parts.push_back(fmt::format("{} {}: {}", device.device(), check.name(),
                                    check.evidence().substr(0, check.evidence().find('\n'))));
    }
  }
  if (parts.size() > kMostListed) {
    parts[kMostListed] = fmt::format("and {} more", parts.size() - kMostListed);
    parts.resize(kMostListed + 1);
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

std::span<const ComparedValue> ComparedValues() { return kComparedValues; }

}  // namespace regatta
