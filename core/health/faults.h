#pragma once

#include "regatta/v1/health.pb.h"

namespace regatta {

// Adds the checks that need no expected value: wrong results, a falling rate, heat, and the driver's
// counters.
void AddFaultChecks(v1::DeviceHealth& device);

}  // namespace regatta
