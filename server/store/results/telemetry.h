#pragma once

#include <chrono>
#include <optional>

#include "core/types/ids.h"
#include "regatta/v1/telemetry.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

void InsertTelemetry(Transaction& tx, RunId run, const v1::Telemetry& telemetry);

// Absent if the run has none.
std::optional<v1::Telemetry> GetTelemetry(Database& database, RunId run);

// Deletes the curves of some runs that were stored longer ago than this. Returns whether more may be left.
bool ExpireTelemetry(Database& database, std::chrono::days age);

}  // namespace regatta::store
