#pragma once

#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/agent.pb.h"
#include "regatta/v1/job.pb.h"
#include "server/store/database/database.h"

// Reads the agents that have joined and not departed, by name, each with no more than its reader needs.
namespace regatta::store {

// Their runtimes have no workloads.
std::vector<v1::Agent> ListAgents(Database& database);

// What PlanJob needs for the spec: at least the agents that it selects, or all if it selects none. They have
// no state, and the workloads that it does not name have only their names.
std::vector<v1::Agent> FleetFor(Database& database, const v1::JobSpec& spec);
std::vector<v1::Agent> FleetFor(Transaction& tx, const v1::JobSpec& spec);

// Each kind once, those of online agents first.
std::vector<v1::Runtime> ListRuntimes(Database& database);

// As it described itself.
v1::Agent GetAgent(Transaction& tx, const AgentId& agent);

}  // namespace regatta::store
