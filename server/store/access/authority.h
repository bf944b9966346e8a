#pragma once

#include <string>
#include <utility>

#include "server/store/database/database.h"

namespace regatta::store {

// The CA's certificate and key. The first server to ask has its own stored, and every server gets those.
std::pair<std::string, std::string> AgreeOnAuthority(Database& database, const std::string& certificate,
                                                     const std::string& key);

// Throws if the database is reached over a network without TLS, unless the connection string or PGSSLMODE
// asks for that with `disable`.
void RequirePrivateConnection(Database& database);

}  // namespace regatta::store
