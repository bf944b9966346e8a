#pragma once

#include <string>

#include "core/plan/devices.h"
#include "core/telemetry/recorder.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Flags what the probes saw that casts doubt on a result: `throttled`, `noisy-neighbour`, `on-battery`,
// `interrupted`, `device-errors` and `spilled-to-host`. The result must have its environment.
void AddTelemetryFlags(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result);

// The name of an assigned device that fell off the bus, which fails the run. Empty if none did.
std::string LostDevice(const Recorder& recorder, const AssignedDevices& assigned);

}  // namespace regatta
