#include "server/store/access/reader.h"

#include <fmt/format.h>

#include "server/store/database/transaction.h"

namespace regatta::store {

void SetUpReader(Database& database, const std::string& password) {
  database.Transact([&](Transaction& tx) {
    tx.Exec("SELECT pg_advisory_xact_lock(hashtext('regatta reader'))");
    if (tx.Exec("SELECT FROM pg_roles WHERE rolname = 'regatta_reader'").empty())
      tx.work().exec("CREATE ROLE regatta_reader");
    // Hashed here, so that no log of statements has it.
    const std::string hash =
        tx.work().conn().encrypt_password("regatta_reader", password.c_str(), "scram-sha-256");
    tx.work().exec(fmt::format(R"(
      ALTER ROLE regatta_reader LOGIN PASSWORD {};
      ALTER ROLE regatta_reader SET statement_timeout = '30s';
      GRANT SELECT ON run_history, result_history, latest_result, learning_curve, finding_history, telemetry,
        metric_definition, load_history, job_history TO regatta_reader)",
                               tx.work().quote(hash)));
  });
}

}  // namespace regatta::store
