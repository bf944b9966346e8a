#pragma once

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// Finds the slowest rank. While ranks exchange gradients they all run at the slowest one's speed, so this
// times a few more steps without the exchange. The ranks' weights differ afterwards.
void FindSlowestRank(Workload& workload, const Context& context);

}  // namespace regatta::runner
