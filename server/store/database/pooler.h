#pragma once

#include <string>

namespace regatta::store {

// Throws kInvalid if the database is behind a pooler that shares sessions between its clients, as PgBouncer
// does in transaction mode, and kUnavailable if it cannot be reached. Call this before using a Database,
// whose settings would otherwise reach that pooler's other clients.
void RequireSessionPerConnection(const std::string& url);

}  // namespace regatta::store
