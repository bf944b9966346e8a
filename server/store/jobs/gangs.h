#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/run.pb.h"
#include "server/store/fleet/agents.h"

namespace regatta::store {

// For leases.cc. Each takes the id of any of a gang's runs.

// Leases all of the gang's runs if each is next for an agent that is idle, and otherwise none.
void ClaimGang(Transaction& tx, RunId run, std::chrono::milliseconds lease);

v1::Rendezvous RendezvousOf(Transaction& tx, RunId run);

// The name of the agent of another node that has failed. Absent if none has.
std::optional<std::string> FailedPeer(Transaction& tx, RunId run);

// By node.
std::vector<AgentId> AgentsOfGang(Transaction& tx, RunId run);

}  // namespace regatta::store
