#pragma once

#include <span>
#include <string>
#include <vector>

#include "regatta/v1/run.pb.h"

namespace regatta {

struct MachineHealth {
  std::string machine;
  v1::HealthReport report;
};

// One for each run of the workload `health`. A run without a result leaves its `host` unknown.
std::vector<MachineHealth> HealthOfRuns(std::span<const v1::Run> runs);

// `unknown` if there is no machine.
std::string WorstVerdict(std::span<const MachineHealth> machines);

}  // namespace regatta
