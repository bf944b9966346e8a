#pragma once

#include <string>

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// Such as "pytorch 2.13.0".
std::string RuntimeVersion();

// Throws if the PyTorch that was loaded is not that one, as after an upgrade in place.
void CheckRuntimeVersion();

// Applies to PyTorch and to the math library beneath it, in this thread and in those that start later.
void SetThreads(int threads);

// Records the software between a workload and the device, which can matter as much as the device.
void RecordSoftware(const Context& context);

}  // namespace regatta::runner
