#pragma once

#include <vector>

#include "core/types/ids.h"
#include "core/watch/series_values.h"
#include "regatta/v1/finding.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// The newest first.
std::vector<v1::Finding> ListFindings(Database& database, bool only_open);

// These three throw kNotFound.
v1::Finding GetFinding(Transaction& tx, std::int64_t id);
v1::Finding ExplainFinding(Database& database, std::int64_t id);
v1::Finding AcceptFinding(Database& database, std::int64_t id);

// For the files of store/.

// Lets one server at a time change series and findings. Otherwise one regression could open two findings.
void LockFindings(Transaction& tx);

// Records a confirmed regression. It joins an open finding that began within a day and a half and has the
// same machine, or the same change of software, or the same workload with no change of software. Otherwise it
// opens a new finding.
void AddChange(Transaction& tx, std::int64_t series, const v1::Watch& watch, const SeriesValue& measured);

// A finding closes with its last series.
void MarkRecovered(Transaction& tx, std::int64_t series);

// The same two for a series that gets no value. `run` is one that shows why, or 0 if none was planned.
void AddFailure(Transaction& tx, std::int64_t series, RunId run, const std::string& why);
void MarkFailureRecovered(Transaction& tx, std::int64_t series);

}  // namespace regatta::store
