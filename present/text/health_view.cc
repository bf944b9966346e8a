#include "present/text/health_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/health/checks.h"
#include "core/metrics/quantity.h"
#include "present/text/table.h"

namespace regatta {
namespace {

Tone ToneOfHealth(const std::string& verdict) {
  if (verdict == health::kPass) return Tone::kGood;
  return verdict == health::kFail ? Tone::kBad : Tone::kWarning;
}

std::string RenderDeviceHealth(const std::string& machine, const v1::DeviceHealth& device, bool details,
                               const Screen& screen) {
  Table table;
  std::set<std::string> sources;
  for (const HealthCheck& check : device.checks()) {
    if (!check.source().empty() && check.source() != "driver") sources.insert(check.source());
    if (check.verdict() == health::kPass && !details && check.name() != "inventory") continue;
    table.StartRow();
    table.Set("#verdict", {check.verdict(), ToneOfHealth(check.verdict())});
    table.Set("#name", {check.name()});
    table.Set("#evidence", {check.evidence()});
  }
  const std::string against = sources.empty() ? "" : fmt::format(", against: {}", fmt::join(sources, ", "));
  return fmt::format("{} {}  {}\n{}",
                     screen.Paint(fmt::format("{} {}:", machine, device.device()), Tone::kStrong),
                     screen.Paint(device.verdict(), ToneOfHealth(device.verdict())),
                     screen.Paint(fmt::format("{}{}{}{}", device.model(), device.model().empty() ? "" : ", ",
                                              Count(device.checks_size(), "check"), against),
                                  Tone::kFaint),
                     table.Render(screen, 2));
}

// Each remedy once, after the checks that call for it.
std::string RenderRemedies(std::span<const MachineHealth> machines, const Screen& screen) {
  std::vector<std::pair<std::string, std::vector<std::string>>> remedies;
  const auto add = [&](const HealthCheck& check) {
    auto found =
        std::ranges::find_if(remedies, [&](const auto& each) { return each.first == check.remedy(); });
    if (found == remedies.end()) found = remedies.insert(found, {check.remedy(), {}});
    if (std::ranges::count(found->second, check.name()) == 0) found->second.push_back(check.name());
  };
  for (const MachineHealth& each : machines) {
    for (const v1::DeviceHealth& device : each.report.devices()) {
      for (const HealthCheck& check : device.checks()) {
        if (!check.remedy().empty()) add(check);
      }
    }
  }
  std::string text;
  for (const auto& [remedy, names] : remedies)
    text += fmt::format("{} {}\n", screen.Paint(fmt::format("{}:", fmt::join(names, ", ")), Tone::kWarning),
                        screen.Paint(remedy));
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

std::string RenderHealth(std::span<const MachineHealth> machines, bool details, const Screen& screen) {
  details |= machines.size() == 1 && machines[0].report.devices_size() <= 2;
  std::string text;
  for (const auto& [machine, report] : machines) {
    for (const v1::DeviceHealth& device : report.devices())
      text += RenderDeviceHealth(machine, device, details, screen);
    if (report.accepted())
      text += screen.Paint(fmt::format("{} is held to these values from now on.", machine)) + "\n";
  }
  const std::string verdict = WorstVerdict(machines);
  return fmt::format("{}{}\nVerdict: {}\n", text, RenderRemedies(machines, screen),
                     screen.Paint(verdict, ToneOfHealth(verdict)));
}

}  // namespace regatta
