#include "core/health/expected_hardware.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "base/error.h"
#include "core/health/checks.h"

namespace regatta {
namespace {

std::set<std::string> WordsOfModel(std::string_view model) {
  static const RE2 kSize(R"((\d) *gi?b\b)");
  static const RE2 kSocket(R"(\bsxm(\d)\b)");
  std::string text = absl::AsciiStrToLower(model);
  RE2::GlobalReplace(&text, kSize, R"(\1gb)");
  RE2::GlobalReplace(&text, kSocket, R"(sxm sxm\1)");
  return absl::StrSplit(text, absl::ByAnyChar(" -_(),\t"), absl::SkipEmpty());
}

void KeepLowestValues(const v1::DeviceHealth& device, v1::ExpectedHardware::Entry& entry) {
  for (const ComparedValue& compared : ComparedValues()) {
    const double value = HealthValue(device, compared.name).value_or(0);
    if (value <= 0) continue;
    double& lowest = entry.mutable_values()->try_emplace(compared.name, value).first->second;
    lowest = std::min(lowest, value);
  }
}

}  // namespace

bool MatchesModel(const v1::ExpectedHardware::Entry& entry, std::string_view model) {
  return std::ranges::includes(WordsOfModel(model), WordsOfModel(entry.model()));
}

const v1::ExpectedHardware::Entry* FindEntry(const v1::ExpectedHardware& expected, std::string_view model) {
  const v1::ExpectedHardware::Entry* best = nullptr;
  for (const auto& entry : expected.devices()) {
    if (MatchesModel(entry, model) && (best == nullptr || entry.model().size() > best->model().size()))
      best = &entry;
  }
  return best;
}

void CheckExpectedHardware(const v1::ExpectedHardware& expected) {
  constexpr int kMostEntries = 64;
  constexpr std::size_t kLongestModel = 200;
  if (expected.devices().empty() || expected.devices_size() > kMostEntries)
    throw Invalid("the expected hardware takes 1 to {} models, not {}", kMostEntries,
                  expected.devices_size());
  const bool is_share = expected.tolerance() > 0 && expected.tolerance() < 1;
  if (expected.has_tolerance() && !is_share) throw Invalid("the tolerance must lie between 0 and 100%");
  std::set<std::set<std::string>> models;
  for (const auto& entry : expected.devices()) {
    if (entry.model().size() > kLongestModel || WordsOfModel(entry.model()).empty())
      throw Invalid("each expected device needs a `model` of at most {} bytes", kLongestModel);
    if (!models.insert(WordsOfModel(entry.model())).second)
      throw Invalid("'{}' is given twice", entry.model());
    if (entry.count() < 0) throw Invalid("the count of '{}' is negative", entry.model());
    for (const auto& value : entry.values()) {
      if (std::ranges::count(ComparedValues(), value.first, &ComparedValue::name) == 0)
        throw Invalid("there is no check '{}'", value.first.substr(0, kLongestModel));
      if (!std::isfinite(value.second) || value.second <= 0)
        throw Invalid("{} of '{}' must be above zero", value.first, entry.model());
    }
  }
}

std::string WhyNoGoodValues(const v1::HealthReport& report) {
  if (report.verdict() == health::kFail) return "the check failed";
  if (std::ranges::none_of(report.devices(), WasMeasured)) return "no device was measured";
  for (const v1::DeviceHealth& device : report.devices()) {
    const auto was_slowed = [](const HealthCheck& check) {
      return check.verdict() == health::kUnknown && check.has_expected();
    };
    if (std::ranges::any_of(device.checks(), was_slowed)) return "another process slowed " + device.device();
  }
  return "";
}

v1::ExpectedHardware ExpectedFrom(std::span<const v1::HealthReport> reports) {
  std::map<std::string, v1::ExpectedHardware::Entry> entries;
  std::map<std::string, double> numbers;  // Of each model's cards, or of its CPUs.
  for (const v1::HealthReport& report : reports) {
    if (const std::string why = WhyNoGoodValues(report); !why.empty()) throw Invalid("{}", why);
    for (const v1::DeviceHealth& device : report.devices()) {
      if (!WasMeasured(device)) continue;
      v1::ExpectedHardware::Entry& entry = entries[device.model()];
      entry.set_model(device.model());
      if (device.device() != "cpu")
        entry.set_count(static_cast<int>(HealthValue(device, "alike_devices").value_or(0)));
      const double number = HealthValue(device, "cpus").value_or(entry.count());
      if (numbers.try_emplace(device.model(), number).first->second != number)
        throw Invalid("these machines have different numbers of '{}'; choose one kind with --on",
                      device.model());
      KeepLowestValues(device, entry);
    }
  }
  v1::ExpectedHardware expected;
  for (auto& [model, entry] : entries) *expected.add_devices() = std::move(entry);
  return expected;
}

}  // namespace regatta
