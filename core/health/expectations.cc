#include "core/health/expectations.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "core/health/data_sheets.h"
#include "core/health/expected_hardware.h"

namespace regatta {
namespace {

using ValueKind = ComparedValue::Kind;

// For a value that was measured on a good device. A CPU shares its cores and its memory bus with other
// programs and virtual machines, so its speed varies more.
Expectation NearMeasured(const ComparedValue& compared, const v1::DeviceHealth& device, double value) {
  const bool is_cpu = device.device() == "cpu";
  switch (compared.kind) {
    case ValueKind::kProduct:
      return {.value = value, .warn_below = is_cpu ? 0.88 : 0.93, .fail_below = is_cpu ? 0.81 : 0.85};
    case ValueKind::kBandwidth:
      return {.value = value, .warn_below = is_cpu ? 0.8 : 0.93, .fail_below = is_cpu ? 0.6 : 0.85};
    case ValueKind::kLink:
      return {.value = value, .warn_below = 0.85, .fail_below = 0.7};
    case ValueKind::kSize:
      return {.value = value, .warn_below = 0.95, .fail_below = 0.9};
    case ValueKind::kCount:
      break;
  }
  return {.value = value, .warn_below = 1, .fail_below = 1};
}

std::optional<Expectation> FromEntries(const ComparedValue& compared, const v1::DeviceHealth& device,
                                       const v1::ExpectedHardware& expected, const char* source,
                                       const char* description) {
  const v1::ExpectedHardware::Entry* entry = FindEntry(expected, device.model());
  if (entry == nullptr || !entry->values().contains(compared.name)) return std::nullopt;
  Expectation expectation = NearMeasured(compared, device, entry->values().at(compared.name));
  if (expected.has_tolerance() && compared.kind != ValueKind::kSize && compared.kind != ValueKind::kCount) {
    expectation.warn_below = 1 - (expected.tolerance() / 2);
    expectation.fail_below = 1 - expected.tolerance();
  }
  expectation.source = source;
  expectation.description = description;
  return expectation;
}

std::optional<Expectation> FromPeers(const ComparedValue& compared, const v1::DeviceHealth& device,
                                     const v1::HealthReport& own, const HealthReferences& references) {
  std::vector<double> values;
  const auto gather = [&](const v1::HealthReport& report) {
    for (const v1::DeviceHealth& other : report.devices()) {
      const double value = HealthValue(other, compared.name).value_or(0);
      if (&other != &device && other.model() == device.model() && value > 0 &&
          HealthValue(other, "cpus") == HealthValue(device, "cpus"))
        values.push_back(value);
    }
  };
  gather(own);
  for (const v1::HealthReport& report : references.peers) {
    if (report.software() == own.software()) gather(report);
  }
  // Hosts with the same CPU are sold with any amount of memory.
  if (values.size() < 2 || (device.device() == "cpu" && compared.kind == ValueKind::kSize))
    return std::nullopt;
  // Of two middle values it takes the lower, so that one wrong reading cannot fail a good device.
  std::ranges::sort(values);
  Expectation expectation = NearMeasured(compared, device, values[(values.size() - 1) / 2]);
  // A good machine may have slots of half the width, and cards with fewer bridges.
  if (compared.kind == ValueKind::kCount || compared.kind == ValueKind::kLink) expectation.fail_below = 0.4;
  expectation.source = "peers";
  expectation.description = fmt::format("the median of {} alike devices", values.size());
  return expectation;
}

// It only warns, since one card is no standard. It shows a slow card where there are two, or where most are
// slow.
std::optional<Expectation> FromFastestCard(const ComparedValue& compared, const v1::DeviceHealth& device,
                                           const v1::HealthReport& own) {
  if (compared.kind != ValueKind::kProduct && compared.kind != ValueKind::kBandwidth) return std::nullopt;
  Expectation fastest{.warn_below = 0.85, .source = "peers"};
  for (const v1::DeviceHealth& other : own.devices()) {
    const double value = HealthValue(other, compared.name).value_or(0);
    if (other.model() != device.model() || value <= fastest.value) continue;
    fastest.value = value;
    fastest.description = other.device() + ", the fastest of its model here";
  }
  return fastest;
}

// The failing shares follow DCGM's and Azure's limits. A narrow or old link only warns until it is down to a
// quarter, since good hosts have such links.
Expectation NearPeak(const ComparedValue& compared, const DataSheet& sheet) {
  constexpr double kShareOfReached = 0.6;
  const double pcie_gb_per_s = sheet.pcie_generation > 0 ? 15.75 * std::exp2(sheet.pcie_generation - 3) : 0;
  const auto product = [&](double teraflops) {
    return Expectation{.value = 1000 * teraflops, .fail_below = kShareOfReached * sheet.reached};
  };
  // Without a fabric, a copy between cards may pass through the host.
  const Expectation peer =
      sheet.peer_gb_per_s > 0
          ? Expectation{.value = sheet.peer_gb_per_s, .warn_below = 0.6, .fail_below = 0.4}
          : Expectation{.value = pcie_gb_per_s, .warn_below = 0.15, .fail_below = 0.05};
  const std::map<std::string_view, Expectation> by_name = {
      {"fp32", product(sheet.fp32)},
      {"tf32", product(sheet.tf32)},
      {"fp16", product(sheet.fp16)},
      {"bf16", product(sheet.bf16)},
      {"fp8", product(sheet.fp8)},
      {"memory", {.value = sheet.memory_gb * 1e9, .fail_below = 0.9}},
      {"memory_bandwidth", {.value = sheet.memory_gb_per_s, .fail_below = 0.57}},
      {"pcie_width", {.value = sheet.pcie_generation > 0 ? 16.0 : 0, .warn_below = 1, .fail_below = 0.5}},
      {"pcie_generation", {.value = static_cast<double>(sheet.pcie_generation), .warn_below = 1}},
      {"fabric_links", {.value = static_cast<double>(sheet.fabric_links), .warn_below = 1}},
      {"power_limit", {.value = sheet.watts, .warn_below = 0.95, .fail_below = 0.9}},
      {"host_link", {.value = pcie_gb_per_s, .warn_below = 0.35, .fail_below = 0.17}},
      {"peer_link", peer},
      {"slowest_peer_link", peer}};
  const auto found = by_name.find(compared.name);
  return found == by_name.end() ? Expectation() : found->second;
}

std::optional<Expectation> FromVendor(const ComparedValue& compared, const v1::DeviceHealth& device) {
  // Boards of one model are sold with different limits, so the card's own comes first.
  if (const auto usual = HealthValue(device, "default_power_limit");
      usual > 0 && compared.name == std::string_view("power_limit")) {
    Expectation expectation = NearMeasured(compared, device, usual.value_or(0));
    expectation.source = "driver";
    expectation.description = "the card's own default";
    return expectation;
  }
  const DataSheet* sheet = device.device() == "cpu" ? nullptr : FindDataSheet(device.model());
  if (sheet == nullptr) return std::nullopt;
  Expectation expectation = NearPeak(compared, *sheet);
  expectation.source = "data-sheet";
  expectation.description = sheet->source;
  return expectation.value > 0 ? std::optional(expectation) : std::nullopt;
}

}  // namespace

std::optional<Expectation> FindExpectation(const ComparedValue& compared, const v1::DeviceHealth& device,
                                           const v1::HealthReport& report,
                                           const HealthReferences& references) {
  if (auto found = FromEntries(compared, device, references.file, "file", "the file")) return found;
  if (auto found = FromEntries(compared, device, references.accepted, "accepted", "the accepted run"))
    return found;
  std::optional<Expectation> peers = FromPeers(compared, device, report, references);
  std::optional<Expectation> vendor = FromVendor(compared, device);
  std::optional<Expectation> first =
      peers && (!vendor || peers->value >= vendor->fail_below * vendor->value) ? peers : vendor;
  const std::optional<double> value = HealthValue(device, compared.name);
  for (const auto& each : {first, vendor, FromFastestCard(compared, device, report)}) {
    if (value && each && *value < std::max(each->warn_below, each->fail_below) * each->value) return each;
  }
  return first;
}

}  // namespace regatta
