#include "server/store/access/audit.h"

#include "server/store/database/transaction.h"

namespace regatta::store {

void AddAuditEntry(Database& database, const v1::AuditEntry& entry) {
  database.Transact([&](Transaction& tx) {
    tx.Exec(
        "INSERT INTO audit (actor, credential_id, peer, action, detail) VALUES ($1, nullif($2::bigint, 0), "
        "$3, $4, $5)",
        entry.actor(), entry.credential_id(), entry.peer(), entry.action(), entry.detail());
  });
}

std::vector<v1::AuditEntry> ListAudit(Database& database, std::int64_t before, int limit) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::AuditEntry>(
        "SELECT to_jsonb(audit) FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2", before, limit);
  });
}

}  // namespace regatta::store
