#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "core/watch/points.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Series that used to get values and have stopped: their runs fail, are skipped, no longer report the metric,
// or are no longer planned although the schedule has not changed.

// One agent's part of a scheduled job.
struct JudgedJob {
  JobId id;
  AgentId agent;
  bool is_rerun = false;
};

// Updates the agent's series, and opens or closes their findings. Returns the runs to repeat.
std::set<const v1::Run*> JudgeAbsences(Transaction& tx, const std::string& schedule, const JudgedJob& job,
                                       std::span<const PointRuns> points);

// Records that this version of the schedule has these points, so that their absence from a later tick counts.
void MarkPlanned(Transaction& tx, const std::string& schedule, const JudgedJob& job,
                 std::span<const PointRuns> points);

// For a tick with this spec: judges the series of the agents in service that it has no run for.
void JudgeAgentsLeftOut(Transaction& tx, const std::string& schedule, const v1::JobSpec& spec,
                        const std::vector<AgentId>& planned, const std::string& why);

}  // namespace regatta::store
