#include "core/health/judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/robust_statistics.h"
#include "core/health/data_sheets.h"
#include "core/health/expected_hardware.h"
#include "core/health/faults.h"
#include "core/metrics/quantity.h"
#include "core/plan/devices.h"

namespace regatta {
namespace {

constexpr const char* kNothingExpected =
    "If you trust this machine, --accept makes its values the expected ones. Otherwise give --expect a file "
    "that --save wrote on a good one.";

// "8 × NVIDIA A100".
std::string DescribeModels(const std::vector<std::pair<std::string, int>>& counts,
                           const char* separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [model, count] : counts)
    parts.push_back(count > 0 ? fmt::format("{} × {}", count, model) : model);
  return fmt::to_string(fmt::join(parts, separator));
}

bool HasExpectedDevices(const FoundHardware& found, const v1::ExpectedHardware& expected,
                        bool needs_every_entry) {
  if (found.accelerators.empty()) return FindEntry(expected, found.cpu) != nullptr;
  std::map<const v1::ExpectedHardware::Entry*, int> counts;
  for (const v1::Device& device : found.accelerators) ++counts[FindEntry(expected, device.model())];
  if (needs_every_entry && std::ssize(counts) < expected.devices_size()) return false;
  return std::ranges::all_of(counts, [](const auto& each) {
    return each.first != nullptr && (each.first->count() == 0 || each.first->count() == each.second);
  });
}

// Without the entry of a machine's CPU, which says nothing of the accelerators that it has or has lost.
v1::ExpectedHardware AcceleratorsOf(v1::ExpectedHardware expected, const FoundHardware& found) {
  google::protobuf::erase_if(*expected.mutable_devices(), [&](const auto& entry) {
    return entry.count() == 0 && MatchesModel(entry, found.cpu);
  });
  return expected;
}

void CheckInventory(const FoundHardware& found, const HealthReferences& references, v1::DeviceHealth& host) {
  std::map<std::string, int> counts;
  for (const v1::Device& device : found.accelerators) ++counts[device.model()];
  std::string evidence =
      counts.empty() ? found.cpu + " and no accelerator" : DescribeModels({counts.begin(), counts.end()});
  if (found.unreachable > 0)
    evidence += fmt::format(", and {} that the driver cannot open", found.unreachable);

  v1::ExpectedHardware of_instance;
  if (const auto entry = HardwareOfInstance(references.instance)) *of_instance.add_devices() = *entry;
  // A file may describe several kinds of machine, and an accepted run describes only this one.
  const v1::ExpectedHardware file = counts.empty() ? references.file : AcceleratorsOf(references.file, found);
  const v1::ExpectedHardware accepted_cards = AcceleratorsOf(references.accepted, found);
  const v1::ExpectedHardware& accepted =
      counts.empty() && accepted_cards.devices().empty() ? references.accepted : accepted_cards;
  const std::vector<std::tuple<const v1::ExpectedHardware*, const char*, std::string>> sources = {
      {&file, "file", "the file has"},
      {&accepted, "accepted", "the accepted run had"},
      {&of_instance, "data-sheet", references.instance + " comes with"}};

  std::string remedy =
      "See what the vendor's tool and the kernel's log say, and restart the machine. If it is rented, ask "
      "for another.";
  bool is_right = found.unreachable == 0;
  const auto source =
      std::ranges::find_if(sources, [](const auto& each) { return !std::get<0>(each)->devices().empty(); });
  if (source != sources.end()) {
    const auto& [expected, name, words] = *source;
    std::vector<std::pair<std::string, int>> wanted;
    for (const auto& entry : expected->devices()) wanted.emplace_back(entry.model(), entry.count());
    is_right &= HasExpectedDevices(found, *expected, expected != &file);
    evidence += fmt::format("; {} {}", words, DescribeModels(wanted, expected == &file ? " or " : ", "));
    if (expected == &file)
      remedy =
          "Each word of the file's `model` must be in the driver's name, so check the file first. " + remedy;
  } else {
    evidence += "; only --expect can say whether that is what you ordered";
  }
  AddCheck(host, "inventory", is_right ? health::kPass : health::kFail, evidence, remedy)
      .set_source(source != sources.end() ? std::get<1>(*source) : "driver");
}

// Whether a device of its kind should have the value, so that its absence is a gap.
bool IsAlwaysChecked(const ComparedValue& compared, const v1::DeviceHealth& device,
                     std::size_t measured_devices) {
  const std::string kind = KindOf(device.device());
  const std::string_view name = compared.name;
  if (kind == "cpu" || kind == "mps") return false;
  if (name == "peer_link") return measured_devices > 1;
  return name == "host_link" ||
         (kind == "cuda" && (name == "pcie_width" || name == "pcie_generation" || name == "power_limit"));
}

std::string FormatCompared(const ComparedValue& compared, double value) {
  if (compared.name == std::string_view("pcie_width")) return fmt::format("x{:g}", value);
  return compared.kind == ComparedValue::Kind::kCount ? fmt::format("{:g}", value)
                                                      : FormatQuantity(value, compared.unit);
}

void CompareValue(const ComparedValue& compared, double value, const Expectation& expected,
                  v1::DeviceHealth& device) {
  const double share = value / expected.value;
  const char* verdict = share < expected.warn_below ? health::kWarn : health::kPass;
  if (share < expected.fail_below) verdict = health::kFail;
  std::string evidence =
      compared.kind == ComparedValue::Kind::kCount
          ? fmt::format("{}, against {} from {}", FormatCompared(compared, value),
                        FormatCompared(compared, expected.value), expected.description)
          : fmt::format("{}, {:.0f}% of {} from {}", FormatCompared(compared, value),
                        share < expected.fail_below ? std::floor((100 * share) + 1e-9) : 100 * share,
                        FormatCompared(compared, expected.value), expected.description);
  if (verdict != std::string_view(health::kPass) && compared.kind != ComparedValue::Kind::kCount) {
    evidence += share < expected.fail_below ? fmt::format("; under {:.0f}% fails", 100 * expected.fail_below)
                                            : fmt::format("; under {:.0f}% warns", 100 * expected.warn_below);
  }
  std::string remedy = compared.remedy;
  const bool is_speed =
      compared.kind != ComparedValue::Kind::kSize && compared.kind != ComparedValue::Kind::kCount;
  if (share < expected.fail_below && is_speed && HealthValue(device, "processes") > 0) {
    verdict = health::kUnknown;
    remedy = "Another process was on it. Stop that, and check again.";
  }
  for (const auto& [other, rate] :
       std::map<std::string, double>(device.peer_links().begin(), device.peer_links().end())) {
    if (compared.name != std::string_view("slowest_peer_link") || rate != value) continue;
    evidence = fmt::format("with {}, {}", other, evidence);
    break;
  }
  HealthCheck& check = AddCheck(device, compared.name, verdict, evidence, remedy);
  check.set_expected(expected.value);
  check.set_source(expected.source);
}

void CheckValue(const ComparedValue& compared, const HealthReferences& references,
                const v1::HealthReport& report, std::size_t measured_devices, v1::DeviceHealth& device) {
  const std::optional<double> value = HealthValue(device, compared.name);
  const std::optional<Expectation> expected = FindExpectation(compared, device, report, references);
  const std::string_view name = compared.name;
  // A lone card of a larger board has its links switched off.
  if (measured_devices < 2 && (name == "fabric_links" || name.ends_with("peer_link"))) return;
  if (!value) {
    const bool was_asked_for = expected && (expected->source == "file" || expected->source == "accepted");
    if (was_asked_for || IsAlwaysChecked(compared, device, measured_devices))
      AddCheck(device, name, health::kUnknown, "it could not be measured here",
               "Its driver, platform or PyTorch does not offer this. Use the vendor's own tool, and then "
               "--allow-unknown.");
    return;
  }
  if (expected) {
    CompareValue(compared, *value, *expected, device);
  } else if ((name == "fabric_links" && *value == 0) || (device.device() == "cpu" && name == "memory")) {
    return;  // Only the user can say whether there should be links, or how much memory a host should have.
  } else {
    AddCheck(device, name, health::kUnknown,
             FormatCompared(compared, *value) + ", and nothing to compare it with", kNothingExpected);
  }
  HealthCheck& check = *device.mutable_checks()->rbegin();
  check.set_value(*value);
  check.set_unit(compared.unit);
}

// A card with a bad port slows its link to every other, and those others are not to blame.
void SummarizePeerLinks(const HealthReferences& references, v1::HealthReport& report) {
  for (v1::DeviceHealth& device : *report.mutable_devices()) {
    std::vector<double> rates;
    for (const auto& link : device.peer_links()) rates.push_back(link.second);
    std::ranges::sort(rates);
    if (!rates.empty()) (*device.mutable_values())["peer_link"] = rates[rates.size() / 2];
  }
  const ComparedValue& compared =
      *std::ranges::find(ComparedValues(), std::string_view("peer_link"), &ComparedValue::name);
  std::set<std::string> slow;
  for (const v1::DeviceHealth& device : report.devices()) {
    const std::optional<Expectation> expected = FindExpectation(compared, device, report, references);
    if (expected && HealthValue(device, "peer_link") < expected->warn_below * expected->value)
      slow.insert(device.device());
  }
  for (v1::DeviceHealth& device : *report.mutable_devices()) {
    std::vector<double> rates;
    for (const auto& [other, rate] : device.peer_links()) {
      if (slow.contains(device.device()) || !slow.contains(other)) rates.push_back(rate);
    }
    if (device.peer_links().size() > 1 && !rates.empty())
      (*device.mutable_values())["slowest_peer_link"] = std::ranges::min(rates);
  }
}

}  // namespace

void JudgeHealth(const FoundHardware& found, const HealthReferences& references, v1::HealthReport& report) {
  auto& devices = *report.mutable_devices();
  if (devices.empty() || !found.accelerators.empty() || devices[0].device() != "cpu") {
    devices.Add()->set_device(kHost);
    std::rotate(devices.pointer_begin(), devices.pointer_end() - 1, devices.pointer_end());
  }
  CheckInventory(found, references, devices[0]);
  SummarizePeerLinks(references, report);
  const auto measured_devices = static_cast<std::size_t>(std::ranges::count_if(devices, WasMeasured));
  for (v1::DeviceHealth& device : devices) {
    if (WasMeasured(device)) {
      for (const ComparedValue& compared : ComparedValues())
        CheckValue(compared, references, report, measured_devices, device);
    }
    AddFaultChecks(device);
    if (IsWorseVerdict(device.verdict(), report.verdict())) report.set_verdict(device.verdict());
  }
}

}  // namespace regatta
