#pragma once

#include <chrono>
#include <string>

#include "core/types/ids.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Each takes an agent off the lists, frees its name and revokes its credential.
void Depart(Database& database, const AgentId& agent);
void RemoveAgent(Database& database, const std::string& name);  // Throws kNotFound.

// Ephemeral agents that have been silent for `patience` depart, but may come back. Runs that wait for no
// agent but departed ones fail.
void SweepDepartures(Database& database, std::chrono::milliseconds patience);

}  // namespace regatta::store
