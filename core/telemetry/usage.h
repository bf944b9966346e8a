#pragma once

#include "core/plan/devices.h"
#include "core/telemetry/recorder.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Adds what the run used of its own devices: `power`, `energy`, `utilization`, `peak_memory`,
// `peak_host_memory`, and the same for each device. Energy comes with `energy_scope` and `energy_source` in
// the environment. A run that is too short for its meter is flagged `short-for-energy`.
void AddUsage(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result);

}  // namespace regatta
