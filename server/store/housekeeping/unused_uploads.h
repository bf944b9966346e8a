#pragma once

#include <cstdint>
#include <span>

#include "server/store/database/database.h"

namespace regatta::store {

// An upload is in use while a job or a schedule names it. Its files are also left alone for a day after a
// client has offered them, because the job that will name them may be on its way.

// For jobs that are about to be deleted. It ends the day's grace of files that were offered for those jobs.
void ReleaseUploadsOf(Transaction& tx, std::span<const std::int64_t> jobs);

// The size of the files that would be unused once these jobs are deleted.
std::int64_t UnusedUploadBytes(Transaction& tx, std::span<const std::int64_t> deleted_jobs);

// Returns their size.
std::int64_t DeleteUnusedUploads(Database& database);

}  // namespace regatta::store
