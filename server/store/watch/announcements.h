#pragma once

#include <chrono>

#include "server/store/database/database.h"

namespace regatta::store {

// Each marks an event as announced in the transaction that queues its messages, so none is lost or doubled.

// Findings that have opened or recovered, and ticks' jobs that have failed.
void AnnounceResults(Database& database);

// Agents that have been silent for this long. Those that may come and go are left out: ephemeral ones,
// drained ones and those with a battery.
void AnnounceLostAgents(Database& database, std::chrono::milliseconds silence);

}  // namespace regatta::store
