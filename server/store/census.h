#pragma once

#include <vector>

#include "regatta/v1/run.pb.h"
#include "server/store/database.h"

// How the whole fleet stands. Nothing here reads finished runs in bulk, so the cost does not grow with
// history.
namespace regatta::store {

struct Census {
  int agents_online = 0;
  int agents_offline = 0;
  int runs_queued = 0;
  int runs_running = 0;
};
Census TakeCensus(Database& database);

// The newest run that succeeded for each agent, device, workload and parameter point; the newest of those
// first. Each has only its machine, task, metrics and last attempt's end.
std::vector<v1::Run> LatestResults(Database& database, int limit);

}  // namespace regatta::store
