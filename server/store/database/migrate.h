#pragma once

#include "base/embedded_file.h"
#include "server/store/database/database.h"

namespace regatta {

// The files of migrations/. The schema's version is the number of them that have been applied.
std::span<const EmbeddedFile> Migrations();

namespace store {

// Applies the missing migrations, all or none, under a lock that other servers wait for. Throws if the
// database has more than these. Returns how many it applied.
int Migrate(Database& database, std::span<const EmbeddedFile> migrations = Migrations());

}  // namespace store
}  // namespace regatta
