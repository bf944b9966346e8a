#pragma once

#include "server/duties/duty.h"
#include "server/store/database/database.h"

namespace regatta {

// Each is a file of this folder, and runs until the Duty is destroyed.

// Fires the schedules that are due, and skips scheduled runs at their deadline.
Duty StartScheduleTicks(store::Database& database);

// Checks new results of schedules against their series.
Duty StartRegressionChecks(store::Database& database);

// Returns freed memory to the system.
Duty StartMemoryTrimming();

}  // namespace regatta
