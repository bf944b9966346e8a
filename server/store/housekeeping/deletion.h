#pragma once

#include <span>

#include "core/types/ids.h"
#include "regatta/v1/housekeeping_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Throws kNotFound, and kInvalid if the job is not over or an open finding rests on it.
void DeleteJob(Database& database, JobId job);

v1::PlanPruneResponse PlanPrune(Database& database, const v1::PlanPruneRequest& request);

// Prunes the first of these jobs, as many as make one short transaction, and adds them to `progress`.
void PruneSomeJobs(Database& database, std::span<const std::int64_t> jobs, bool raw_only,
                   v1::PruneJobsResponse& progress);

}  // namespace regatta::store
