#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regatta/v1/telemetry.pb.h"

namespace regatta {

// Holds benchmarks back while the machine is in use or on battery, as --only-when asks.
class OnlyWhen {
 public:
  explicit OnlyWhen(const std::vector<std::string>& conditions);

  // Call once a second. Returns why the agent must hold back, or nothing.
  std::string WhyHoldBack(const v1::AgentState& state);

 private:
  bool needs_mains_;
  bool needs_idleness_;
  std::optional<double> others_;  // Other programs' share of the CPUs, smoothed over about ten seconds.
};

}  // namespace regatta
