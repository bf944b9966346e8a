#pragma once

#include <absl/time/civil_time.h>

#include <optional>
#include <span>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/result.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// By the database's clock, in UTC.
absl::CivilDay Today(Database& database);

// Each must be complete, and replaces any of the same subject, plan and date.
void SetPrices(Database& database, std::span<const v1::Price> prices);

// By subject, plan and date.
std::vector<v1::Price> ListPrices(Database& database);

// Those of some machines or instance types, in any letter case.
std::vector<v1::Price> ListPricesOf(Transaction& tx, const std::vector<std::string>& subjects);
std::vector<v1::Price> ListPricesOf(Database& database, const std::vector<std::string>& subjects);

// What the agents cost together today. Absent unless each has a price. A rented one has its rental's.
std::optional<v1::Price> PriceOf(Transaction& tx, const std::vector<AgentId>& agents);

}  // namespace regatta::store
