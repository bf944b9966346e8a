#pragma once

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// Takes some more steps with every operator timed, and reports those with the most self time: their own,
// without the operators that they call. The device is synchronised around each, so these steps are no measure
// of speed.
void Profile(Workload& workload, const Context& context);

}  // namespace regatta::runner
