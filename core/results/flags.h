#pragma once

#include <cstdint>

#include "regatta/v1/result.pb.h"

namespace regatta {

// What the agent saw around a run.
struct HostConditions {
  int usable_cpus = 1;
  std::int64_t throttled_periods = 0;  // In which the cgroup's CPU quota ran out.
  bool shared_host = false;
  bool has_steps = true;   // False if the throughput is a figure that a command gave.
  bool multiplies = true;  // False if the workload calls no math library.
};

// Adds a flag for each reason to doubt the result that shows in it or in the host's conditions.
void AddFlags(const HostConditions& conditions, v1::Result& result);

}  // namespace regatta
