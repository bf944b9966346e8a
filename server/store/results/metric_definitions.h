#pragma once

#include <span>

#include "regatta/v1/result.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Writes the metrics' definitions, and what is known of each stored unit, to the tables behind the views.
void StoreMetricDefinitions(Database& database);

// Call when storing results. Adds those of their units that the views cannot interpret without a row.
void StoreUnits(Transaction& tx, std::span<const v1::Result> results);

}  // namespace regatta::store
