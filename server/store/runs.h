#pragma once

#include <optional>
#include <vector>

#include "core/ids.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database.h"

namespace regatta::store {

// A job's runs with ids above `after`, in order.
std::vector<v1::Run> ListRuns(Database& database, JobId job, RunId after, int limit);

std::vector<v1::Run> ListRunningRuns(Database& database, JobId job, int limit);

// Absent if the run has none. Throws kNotFound if there is no such run.
std::optional<v1::Steps> GetSteps(Database& database, RunId run);

}  // namespace regatta::store
