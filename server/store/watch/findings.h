#pragma once

#include <vector>

#include "core/watch/series_values.h"
#include "regatta/v1/finding.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// The newest first.
std::vector<v1::Finding> ListFindings(Database& database, bool only_open);

// These two throw kNotFound.
v1::Finding ExplainFinding(Database& database, std::int64_t id);
v1::Finding AcceptFinding(Database& database, std::int64_t id);

// For series.cc.

// One server at a time changes series and findings, or one change could open two.
void LockFindings(Transaction& tx);

// It joins an open finding that began within a day and a half, if that has the same machine or the same
// change of software, or has the same workload and its machine too saw no such change. Otherwise it opens
// one.
void AddChange(Transaction& tx, std::int64_t series, const v1::Watch& watch, const SeriesValue& measured);

// A finding closes with its last series.
void MarkRecovered(Transaction& tx, std::int64_t series);

}  // namespace regatta::store
