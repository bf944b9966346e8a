#pragma once

#include <set>
#include <vector>

#include "core/history/check.h"
#include "regatta/v1/result_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Each point of a finished job, with the newest jobs at that point that have the baseline's tags. If the job
// has those tags itself, only earlier jobs count. It notes that the baseline is in use.
std::vector<PointToCheck> ReadPointsToCheck(Database& database, const v1::Job& job,
                                            const v1::CheckJobRequest& request);

// The jobs that are in any point's baseline: for the branches `main` and `master`, and for the tags that a
// check has used in the last 90 days.
std::set<std::int64_t> JobsInBaselines(Transaction& tx);

}  // namespace regatta::store
