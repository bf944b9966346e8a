#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

// How an attempt ends. Each end is fenced by (run, attempt).
namespace regatta::store {

// A run fails once this many of its attempts were lost with their agent.
inline constexpr int kMostLosses = 3;

// What became of a run when an attempt ended: a final state, or queued again.
struct Settlement {
  RunId run;
  std::string workload;
  v1::RunState state = v1::RUN_STATE_UNSPECIFIED;
  std::string attempt_reason;
  double spend = 0;  // The attempt's in USD, less what an earlier settlement of it counted.
  int skipped = 0;   // Other runs of its sweep, whose batch is larger than one that ran out of memory.
};

// Stores the outcome. Absent, with nothing changed, unless this is the agent's current attempt.
std::optional<Settlement> FinishAttempt(Database& database, const AgentId& agent,
                                        const v1::AttemptId& attempt, const v1::Outcome& outcome);

// Ends the attempts whose lease has run out. It also releases jobs for any agent from agents that have left
// or are holding back. If no server has called this for half a lease, there was an outage in which nobody
// could renew, and every lease is extended instead.
std::vector<Settlement> ExpireLeases(Database& database, std::chrono::milliseconds lease);

}  // namespace regatta::store
