#include "server/store/database/connect.h"

#include <libpq-fe.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "base/error.h"

namespace regatta::store {
namespace {

// The first with gen_random_uuid() built in.
constexpr int kOldestPostgres = 13;

// The options that Regatta sets, less those that the user has set.
std::map<std::string, std::string> DefaultOptions(const std::string& url) {
  std::map<std::string, std::string> defaults = {
      {"connect_timeout", "10"},
      // Left to itself, Linux waits two hours for a silent peer, or 15 minutes if data is in flight.
      {"keepalives_idle", "4"},
      {"keepalives_interval", "2"},
      {"keepalives_count", "3"},
      {"tcp_user_timeout", "10000"},
      // After a failover, the old primary may come back as a standby.
      {"target_session_attrs", "read-write"}};
  // Null for a malformed string, which connecting then reports.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> given(
      PQconninfoParse(url.c_str(), nullptr), &PQconninfoFree);
  for (const PQconninfoOption* option = given.get(); option && option->keyword; ++option) {
    if (option->val || (option->envvar && std::getenv(option->envvar))) defaults.erase(option->keyword);
  }
  return defaults;
}

}  // namespace

pqxx::connection Connect(const std::string& url) {
  pqxx::connection connection(url, DefaultOptions(url));
  if (const int version = connection.server_version() / 10'000; version < kOldestPostgres) {
    throw Invalid("the database is PostgreSQL {}, and Regatta needs {} or later; upgrade it", version,
                  kOldestPostgres);
  }
  return connection;
}

}  // namespace regatta::store
