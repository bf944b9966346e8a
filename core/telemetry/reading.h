#pragma once

#include <optional>
#include <string_view>

#include "core/telemetry/sample.h"
#include "regatta/v1/telemetry.pb.h"

namespace regatta {

// Absent if the state has none.
inline std::optional<double> ReadingOf(const v1::AgentState& state, std::string_view device,
                                       const Quantity& quantity) {
  for (const v1::AgentState::Reading& reading : state.readings()) {
    if (reading.device() == device && reading.metric() == quantity.name) return reading.value();
  }
  return std::nullopt;
}

}  // namespace regatta
