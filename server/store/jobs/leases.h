#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "base/durations.h"
#include "regatta/v1/run.pb.h"
#include "server/store/fleet/agents.h"

// How an attempt begins and goes on, by the database's clock. A session that a newer one has replaced, or
// whose credential has been revoked, gets an error.
namespace regatta::store {

struct Lease {
  v1::AttemptId attempt;
  v1::Task task;
  Seconds waited{};  // Since its job was submitted.
};

// Leases the agent's next run: the highest priority, then the oldest. Absent if none waits, or
// if the next is in a gang whose other agents are not free yet.
std::optional<Lease> ClaimRun(Database& database, const Session& session);

// Keeps the agent online, stores any state, and renews the lease if `held` is its current attempt. Returns
// whether that attempt should go on, which it should not after a cancellation, an expiry or the failure of
// another node.
bool RenewLease(Database& database, const Session& session, const std::optional<v1::AttemptId>& held,
                const v1::AgentState* state = nullptr);

// Takes back an attempt that was given up as lost, when its agent turns out to have it still. Returns false
// if the run has ended or has had another attempt since, or is a node of a gang.
bool ResumeAttempt(Database& database, const Session& session, const v1::AttemptId& attempt);

// Renews the leases of agents whose heartbeats are delayed because this server is behind in reading them.
void ExtendLeases(Database& database, const std::vector<AgentId>& agents, std::chrono::milliseconds lease);

// The attempt that the database takes the agent to be running.
std::optional<v1::AttemptId> CurrentAttempt(Database& database, const AgentId& agent);

}  // namespace regatta::store
