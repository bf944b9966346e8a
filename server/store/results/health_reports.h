#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/health.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

class Transaction;

// Keeps each device's verdict as its latest. With `drain`, it takes those that failed out of service.
void RecordHealth(Transaction& tx, const AgentId& agent, const v1::HealthReport& report, bool drain);

// The latest checks of some other agents with the same hardware, without those that failed.
std::vector<v1::HealthReport> ListPeersHealth(Transaction& tx, const AgentId& agent);

struct LatestHealth {
  std::string machine;
  std::string device;
  std::string verdict;
  double checked_at = 0;  // In seconds since 1970.
};

// Of the agents that have not departed.
std::vector<LatestHealth> ListLatestHealth(Database& database);

}  // namespace regatta::store
