#pragma once

#include <vector>

#include "base/durations.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

// How the whole fleet stands. Nothing here reads finished runs in bulk, so the cost does not grow with
// history.
namespace regatta::store {

struct FleetCounts {
  int agents_online = 0;
  int agents_offline = 0;
  int runs_queued = 0;
  int runs_running = 0;
};
FleetCounts CountFleet(Database& database);

// Of the oldest queued run whose agent could take it.
Seconds LongestWait(Database& database);

// Makes this server the one that reports on the fleet for `term`, unless another's term runs. Returns whether
// it is.
bool ClaimReporting(Database& database, const std::string& server, std::chrono::milliseconds term);

// The newest run that succeeded for each agent, device, workload and parameter point; the newest of those
// first. Each has only its machine, task, metrics and last attempt's end.
std::vector<v1::Run> LatestResults(Database& database, int limit);

}  // namespace regatta::store
