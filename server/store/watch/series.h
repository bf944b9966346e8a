#pragma once

#include "server/store/database/database.h"

namespace regatta::store {

// Holds one agent's results in a scheduled job against their series, once it has no more to come. That may
// queue reruns, and open, extend or close findings. Returns whether there were any to judge.
bool JudgeResults(Database& database);

}  // namespace regatta::store
