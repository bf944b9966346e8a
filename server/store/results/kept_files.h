#pragma once

#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Throws kInvalid if they are beyond their limits, or a path could lead out of a folder.
void InsertKeptFiles(Transaction& tx, RunId run, const v1::Outcome& outcome);

// Those of the job's next few runs that have any, without their content.
std::vector<v1::KeptFile> ListKeptFiles(Database& database, JobId job, RunId after);

// Throws kNotFound.
std::string GetKeptFile(Database& database, RunId run, const std::string& path);

}  // namespace regatta::store
