#pragma once

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// In step with the others, every rank is as slow as the slowest. So this takes a few more steps without the
// exchange, and reports whose are the longest. The ranks' weights then differ.
void FindSlowestRank(Workload& workload, const Context& context);

}  // namespace regatta::runner
