#pragma once

#include <vector>

#include "regatta/v1/access.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

void AddAuditEntry(Database& database, const v1::AuditEntry& entry);

// The newest first.
std::vector<v1::AuditEntry> ListAudit(Database& database, std::int64_t before, int limit);

}  // namespace regatta::store
