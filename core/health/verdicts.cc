#include "core/health/verdicts.h"

#include <fmt/format.h>

#include "core/health/checks.h"
#include "core/plan/devices.h"
#include "core/types/run_state.h"
#include "core/types/workload_names.h"

namespace regatta {

std::vector<MachineHealth> HealthOfRuns(std::span<const v1::Run> runs) {
  std::vector<MachineHealth> machines;
  for (const v1::Run& run : runs) {
    if (run.task().workload() != kHealth) continue;
    v1::HealthReport& report =
        machines.emplace_back(MachineHealth{run.machine(), run.result().health()}).report;
    if (!report.devices().empty()) continue;
    v1::DeviceHealth& host = *report.add_devices();
    host.set_device(kHost);
    AddCheck(host, "run", health::kUnknown,
             fmt::format("the check gave no result ({}){}{}", StateName(run.state()),
                         run.message().empty() ? "" : ": ", run.message()),
             run.reason() == reason::kDrained
                 ? "Undrain it first, or run `regatta-agent health` on the machine."
                 : "Remove that cause, and check again.");
    report.set_verdict(host.verdict());
  }
  return machines;
}

std::string WorstVerdict(std::span<const MachineHealth> machines) {
  std::string worst = machines.empty() ? health::kUnknown : health::kPass;
  for (const MachineHealth& each : machines) {
    if (IsWorseVerdict(each.report.verdict(), worst)) worst = each.report.verdict();
  }
  return worst;
}

}  // namespace regatta
