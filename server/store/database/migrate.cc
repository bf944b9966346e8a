#include "server/store/database/migrate.h"

#include "base/error.h"
#include "server/store/database/transaction.h"

namespace regatta::store {

int Migrate(Database& database, std::span<const EmbeddedFile> migrations) {
  constexpr std::int64_t kLockKey = 0x72656761747461;  // "regatta"
  return Transact(database, [&](Transaction& tx) {
    tx.Exec("SELECT pg_advisory_xact_lock($1)", kLockKey);
    tx.work().exec(R"(
      SET LOCAL client_min_messages = warning;
      CREATE TABLE IF NOT EXISTS regatta_migrations (
        version    integer PRIMARY KEY,
        name       text NOT NULL,
        applied_at timestamptz NOT NULL DEFAULT now()
      ))");
    const int found =
        tx.Exec("SELECT coalesce(max(version), 0) FROM regatta_migrations").one_field().as<int>();
    const auto known = static_cast<int>(migrations.size());
    if (found > known) {
      throw Invalid(
          "the database has schema version {}, newer than the {} that this server knows; run a newer "
          "regatta-server",
          found, known);
    }
    for (int version = found + 1; version <= known; ++version) {
      const EmbeddedFile& migration = migrations[version - 1];
      tx.work().exec(migration.text);
      tx.Exec("INSERT INTO regatta_migrations (version, name) VALUES ($1, $2)", version,
              std::string(migration.name));
    }
    return known - found;
  });
}

}  // namespace regatta::store
