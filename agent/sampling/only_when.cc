#include "agent/sampling/only_when.h"

#include <algorithm>
#include <cmath>

#include "core/telemetry/reading.h"

namespace regatta {
namespace {

constexpr double kBusyShare = 0.25;
constexpr double kSmoothing = 0.1;
constexpr Seconds kAway = std::chrono::minutes(2);

}  // namespace

OnlyWhen::OnlyWhen(const std::vector<std::string>& conditions)
    : needs_mains_(std::ranges::count(conditions, "ac-power") > 0),
      needs_idleness_(std::ranges::count(conditions, "idle") > 0) {}

std::string OnlyWhen::WhyHoldBack(const v1::AgentState& state) {
  if (const std::optional<double> all = ReadingOf(state, "cpu", quantity::kUtilization)) {
    const double others = *all - ReadingOf(state, "job", quantity::kUtilization).value_or(0);
    others_ = std::lerp(others_.value_or(others), others, kSmoothing);
  }
  if (needs_mains_ && ReadingOf(state, "platform", quantity::kOnBattery).value_or(0) > 0) return "on battery";
  if (!needs_idleness_) return "";
  if (ReadingOf(state, "platform", quantity::kInputIdle).value_or(kAway.count()) < kAway.count())
    return "in use";
  if (!others_) return "not known to be idle";
  return *others_ > kBusyShare ? "busy with other programs" : "";
}

}  // namespace regatta
