#pragma once

#include <span>

#include "core/health/expectations.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// What a machine has, whether or not it was measured.
struct FoundHardware {
  std::span<const v1::Device> accelerators;
  int unreachable = 0;  // Accelerators that the driver counts and cannot open.
  std::string cpu;      // Its model.
};

// Adds the checks and the verdicts to a report whose devices have their values. A device that could not be
// measured must already have a check that says why.
void JudgeHealth(const FoundHardware& found, const HealthReferences& references, v1::HealthReport& report);

}  // namespace regatta
