#pragma once

#include <filesystem>
#include <string>

namespace regatta::store {

// Both run PostgreSQL's own programs, which must be on PATH and no older than the database.

// Writes one snapshot of the database in pg_dump's custom format. The file appears only once it is whole, and
// only its owner can read it.
void BackUp(const std::string& database_url, const std::filesystem::path& file);

// Replaces Regatta's tables with a backup's, all or nothing. Afterwards no agent is online and every webhook
// is paused. Throws kInvalid if a server is using the database, or if the database has jobs or schedules and
// `overwrite` is not set.
void Restore(const std::string& database_url, const std::filesystem::path& file, bool overwrite);

}  // namespace regatta::store
