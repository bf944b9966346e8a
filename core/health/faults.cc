#include "core/health/faults.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "core/health/checks.h"
#include "core/health/data_sheets.h"
#include "core/metrics/quantity.h"
#include "core/telemetry/device_errors.h"

namespace regatta {
namespace {

constexpr const char* kReplaceIt = "Do not train on it. Have it replaced, or ask for another machine.";
constexpr const char* kCoolIt = "Check its fans, its airflow and its power supply.";
constexpr const char* kNotReported =
    "Its driver or platform does not report this. Use the vendor's own tool, and then --allow-unknown.";

double ValueOrZero(const v1::DeviceHealth& device, std::string_view name) {
  return HealthValue(device, name).value_or(0);
}

void CheckPatterns(v1::DeviceHealth& device) {
  const double wrong = ValueOrZero(device, "memory_errors");
  const double tested = ValueOrZero(device, "memory_tested");
  if (tested == 0) {
    AddCheck(device, "memory_patterns", health::kUnknown, "it had no free memory",
             "Stop what else runs on it.");
    return;
  }
  AddCheck(device, "memory_patterns", wrong > 0 ? health::kFail : health::kPass,
           fmt::format("{} read back wrong, in {}", Count(static_cast<std::size_t>(wrong), "word"),
                       FormatQuantity(tested, "bytes")),
           kReplaceIt);
}

void CheckRepeats(v1::DeviceHealth& device) {
  const double differing = ValueOrZero(device, "differing_products");
  AddCheck(device, "silent_corruption", differing > 0 ? health::kFail : health::kPass,
           fmt::format("{:.0f} of {} repeats of one product differed from the first", differing,
                       FormatQuantity(ValueOrZero(device, "repeated_products"), "count")),
           kReplaceIt);
}

void CheckLinkErrors(v1::DeviceHealth& device) {
  if (const double wrong = ValueOrZero(device, "copy_errors"); wrong > 0)
    AddCheck(device, "copies", health::kFail, fmt::format("{:.0f} words arrived wrong over its links", wrong),
             kReplaceIt);
}

// A shared CPU's rate dips for seconds at a time, so there only a long load can fail.
void CheckFade(v1::DeviceHealth& device) {
  constexpr double kShortestFailingOnACpu = 60;
  const double first = ValueOrZero(device, "first_rate");
  const double seconds = ValueOrZero(device, "sustained_time");
  const double share = first > 0 ? ValueOrZero(device, "lowest_rate") / first : 0;
  const bool is_cpu = device.device() == "cpu";
  const char* verdict = share < (is_cpu ? 0.75 : 0.88) ? health::kWarn : health::kPass;
  if (is_cpu ? share < 0.6 && seconds >= kShortestFailingOnACpu : share < 0.75) verdict = health::kFail;
  AddCheck(device, "sustained_load", verdict,
           fmt::format("over {} its rate was at least {:.0f}% of the first, and lowest after {}",
                       FormatQuantity(seconds, "s"), 100 * std::min(share, 1.0),
                       FormatQuantity(ValueOrZero(device, "lowest_rate_time"), "s")),
           kCoolIt);
}

// A clock that falls at the power limit is normal.
void CheckHeat(v1::DeviceHealth& device, bool is_expected) {
  const std::optional<double> throttled = HealthValue(device, "throttled");
  if (!throttled) {
    if (is_expected)
      AddCheck(device, "heat", health::kUnknown, "whether it throttles could not be read", kNotReported);
    return;
  }
  std::string evidence = fmt::format("throttled for {:.0f}% of the load", 100 * *throttled);
  if (const auto degrees = HealthValue(device, "temperature"))
    evidence += fmt::format(", at up to {:.0f} °C", *degrees);
  const double clock = ValueOrZero(device, "clock");
  const double highest = ValueOrZero(device, "highest_clock");
  if (clock > 0) evidence += fmt::format(", with a mean clock of {:.0f} of {:.0f} MHz", clock, highest);
  const bool clock_fell =
      is_expected && clock > 0 && clock < 0.7 * highest && HealthValue(device, "power_capped") == 0;
  const char* verdict = *throttled > 0.02 || clock_fell ? health::kWarn : health::kPass;
  AddCheck(device, "heat", *throttled > 0.2 && is_expected ? health::kFail : verdict, evidence, kCoolIt);
}

void CheckCounters(v1::DeviceHealth& device) {
  std::vector<std::string> seen;
  const char* verdict = health::kPass;
  const auto note = [&](const char* how_bad, std::string what) {
    if (IsWorseVerdict(how_bad, verdict)) verdict = how_bad;
    seen.push_back(std::move(what));
  };
  const double minutes = std::max(ValueOrZero(device, "sustained_time") / 60, 1.0);
  for (const ErrorCounter& counter : kErrorCounters) {
    const double rise = ValueOrZero(device, counter.quantity.name);
    if (rise == 0) continue;
    const char* unless_failing = rise / minutes > counter.normal_a_minute ? health::kWarn : health::kPass;
    note(rise / minutes > counter.failing_a_minute ? health::kFail : unless_failing,
         Count(static_cast<std::size_t>(rise), counter.noun));
  }
  if (const double earlier = ValueOrZero(device, "earlier_ecc_uncorrected"); earlier > 0)
    note(health::kWarn, Count(static_cast<std::size_t>(earlier), "uncorrected ECC error") +
                            " before the check, since the driver was loaded");
  if (const auto xid = static_cast<int>(ValueOrZero(device, "xid")); xid > 0)
    note(IsFatalXid(xid) ? health::kFail : health::kWarn, DescribeXid(xid));
  if (ValueOrZero(device, "needs_reset") > 0) note(health::kFail, "the driver asks for a reset");
  if (ValueOrZero(device, "remap_failed") > 0)
    note(health::kFail, "bad memory could not be taken out of use");

  const DataSheet* sheet = FindDataSheet(device.model());
  const bool should_have_ecc =
      sheet != nullptr ? sheet->has_ecc : !device.model().starts_with("NVIDIA GeForce");
  const bool has_ecc = HealthValue(device, "ecc_uncorrected").has_value();
  if (!has_ecc && (should_have_ecc || !HealthValue(device, "pcie_replays")))
    note(health::kUnknown,
         should_have_ecc ? "ECC is off, or its errors could not be read" : "no error counter could be read");
  AddCheck(
      device, "error_counters", verdict, seen.empty() ? "none moved" : fmt::to_string(fmt::join(seen, ", ")),
      verdict == std::string_view(health::kUnknown)
          ? kNotReported
          : "Reset the card or restart the machine, and check it again. If this returns, have it replaced.");
}

}  // namespace

void AddFaultChecks(v1::DeviceHealth& device) {
  const bool is_card = device.device() != "cpu" && !device.device().starts_with("mps");
  if (WasMeasured(device)) {
    CheckPatterns(device);
    CheckRepeats(device);
    CheckLinkErrors(device);
    CheckFade(device);
    CheckHeat(device, is_card);
  }
  if (is_card && !device.values().empty()) CheckCounters(device);
}

}  // namespace regatta
