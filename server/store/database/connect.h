#pragma once

#include <pqxx/pqxx>

#include <string>

// For the files of store/ alone.
namespace regatta::store {

// Connects to a PostgreSQL that takes writes, with timeouts that notice within ten seconds when it stops
// answering. The connection string and libpq's variables override both. Throws pqxx::broken_connection if
// there is no such database, and kInvalid if its version is too old.
pqxx::connection Connect(const std::string& url);

}  // namespace regatta::store
