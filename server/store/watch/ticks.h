#pragma once

#include <string>

#include "regatta/v1/schedule.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Fires one schedule that is due, and returns whether there was one. The job, the tick and the time of the
// next are stored together under the schedule's lock, so a tick fires once whatever servers there are.
bool FireDueSchedule(Database& database);

// An extra tick, which leaves the next as it is.
v1::Tick TriggerSchedule(Database& database, const std::string& name);

// Skips the runs of agents that are away at their job's deadline, or have not started on it by then.
void EnforceDeadlines(Database& database);

}  // namespace regatta::store
