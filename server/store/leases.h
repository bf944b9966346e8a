#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/durations.h"
#include "regatta/v1/run.pb.h"
#include "server/store/agents.h"

// Every change of a run's state that an agent causes. Each is fenced by (run, attempt) and uses the
// database's clock.
namespace regatta::store {

// A run fails once this many of its attempts were lost with their agent.
inline constexpr int kMostLosses = 3;

struct Lease {
  v1::AttemptId attempt;
  v1::Task task;
  Seconds waited{};  // Since its job was submitted.
};

// What became of a run when an attempt ended: a final state, or queued again.
struct Settlement {
  RunId run;
  std::string workload;
  v1::RunState state = v1::RUN_STATE_UNSPECIFIED;
  std::string attempt_reason;
  double spend = 0;  // The attempt's, in USD.
  int skipped = 0;   // Other runs of its sweep, whose batch is larger than one that ran out of memory.
};

// Leases the agent's next run: the highest priority, then the oldest. Absent if none waits, or
// if the next is in a gang whose other agents are not free yet.
std::optional<Lease> ClaimRun(Database& database, const Session& session);

// Keeps the agent online, and renews the lease if `held` is its current attempt. Returns whether that attempt
// should go on, which it should not after a cancellation, an expiry or the failure of another node.
bool RenewLease(Database& database, const Session& session, const std::optional<v1::AttemptId>& held);

// The attempt that the database takes the agent to be running.
std::optional<v1::AttemptId> CurrentAttempt(Database& database, const AgentId& agent);

// Stores the outcome. Absent, with nothing changed, unless this is the agent's current attempt.
std::optional<Settlement> FinishAttempt(Database& database, const AgentId& agent,
                                        const v1::AttemptId& attempt, const v1::Outcome& outcome);

// Ends the attempts whose lease has run out, and frees jobs for any agent from agents that have left or are
// holding back. If no server has done this for half a lease, nobody could renew, so every lease starts afresh
// instead.
std::vector<Settlement> ExpireLeases(Database& database, std::chrono::milliseconds lease);

}  // namespace regatta::store
