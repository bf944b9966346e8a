#pragma once

#include "server/store/database/database.h"

namespace regatta::store {

// Checks one agent's results in a scheduled job against their series, once all of its runs have ended. That
// may queue reruns, and open, extend or close findings. Returns whether there were any results to check.
bool JudgeResults(Database& database);

}  // namespace regatta::store
