#pragma once

#include <span>
#include <string>
#include <vector>

#include "regatta/v1/access.pb.h"
#include "regatta/v1/schedule.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// A schedule that is replaced keeps its ticks and its pause, and its next tick unless its times have changed.
// Without `replace`, a name that is taken is an error.
void SetSchedules(Database& database, std::span<const v1::Schedule> schedules, const v1::Credential& owner,
                  bool replace, std::span<const std::string> to_remove = {});

// By name. Empty means all, and otherwise it throws kNotFound, as do the rest.
std::vector<v1::ScheduleState> ListSchedules(Database& database, const std::string& name);

void PauseSchedule(Database& database, const std::string& name, bool paused);
void RemoveSchedule(Database& database, const std::string& name);

// For ticks.cc. Holds the row until the transaction ends.
v1::Schedule LockSchedule(Transaction& tx, const std::string& name);

}  // namespace regatta::store
