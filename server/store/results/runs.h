#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/types/ids.h"
#include "core/types/params.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// A job's runs with ids above `after`, in order.
std::vector<v1::Run> ListRuns(Database& database, JobId job, RunId after, int limit);
std::vector<v1::Run> ListRuns(Transaction& tx, JobId job);  // All of them.

std::vector<v1::Run> ListRunningRuns(Database& database, JobId job, int limit);

// The newest result of each agent and device at each point of a workload, with its repeats in the same job.
// Only points with all of `params` count, in any letter case and apart from `device`.
std::vector<v1::Run> ListLatestRuns(Database& database, const std::string& workload, const Params& params,
                                    int limit);

// The newest `gemm` and `bandwidth` result at each point, of the agents that have a result with `flops` among
// `runs`.
std::vector<v1::Run> ListPeaksBeside(Database& database, std::span<const v1::Run> runs);

// Those of the ids that exist.
std::vector<v1::Run> FindRuns(Database& database, std::span<const std::int64_t> ids);

// Throws if there is none.
v1::Run GetRun(Transaction& tx, RunId run);

// Those of one agent, with the other nodes of their gangs.
std::vector<v1::Run> ListAgentsRuns(Transaction& tx, JobId job, const AgentId& agent);

void InsertSteps(Transaction& tx, RunId run, const v1::Steps& steps);

// Absent if the run has none. Throws kNotFound if there is no such run.
std::optional<v1::Steps> GetSteps(Database& database, RunId run);

}  // namespace regatta::store
