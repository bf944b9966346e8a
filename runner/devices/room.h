#pragma once

#include <string>
#include <vector>

#include "runner/devices/device.h"

namespace regatta::runner {

struct MemoryNeed {
  std::string purpose;  // Such as "weights".
  double bytes = 0;
};

// Such as "14.9 GiB".
std::string Gibibytes(double bytes);

// Throws `too-large`, with the amounts and the advice, unless the device has room for all of it. It cannot
// tell for a device that compiles whole graphs, which allocates only when it runs one.
void RequireRoom(const Device& device, const std::vector<MemoryNeed>& needs, const std::string& advice);

}  // namespace regatta::runner
