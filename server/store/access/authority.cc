#include "server/store/access/authority.h"

#include <re2/re2.h>

#include "base/error.h"
#include "server/store/database/transaction.h"

namespace regatta::store {

std::pair<std::string, std::string> AgreeOnAuthority(Database& database, const std::string& certificate,
                                                     const std::string& key) {
  return Transact(database, [&](Transaction& tx) {
    tx.Exec("INSERT INTO authority (certificate, private_key) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            certificate, key);
    const pqxx::row row = tx.Exec("SELECT certificate, private_key FROM authority").one_row();
    return std::pair(row[0].as<std::string>(), row[1].as<std::string>());
  });
}

void RequirePrivateConnection(Database& database) {
  database.Transact([&](Transaction& tx) {
    const pqxx::connection& connection = tx.work().conn();
    const std::string host = connection.hostname() != nullptr ? connection.hostname() : "";
    const bool local = host.empty() || host.starts_with('/') || host == "localhost" ||
                       host.starts_with("127.") || host == "::1";
    // Behind a pooler, pg_stat_ssl tells of the pooler's connection and not of this one.
    static const RE2 kChosen("sslmode=(disable|require|verify-)");
    if (local || RE2::PartialMatch(connection.connection_string(), kChosen) ||
        !tx.Exec("SELECT FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl").empty()) {
      return;
    }
    throw Invalid(
        "the database at {} is reached without TLS; turn that on there, or add sslmode=disable if the "
        "network is private",
        host);
  });
}

}  // namespace regatta::store
