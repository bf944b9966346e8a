#include "server/store/housekeeping/storage.h"

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kStorageByKind = R"(
  SELECT CASE WHEN relname IN ('jobs', 'job_tags', 'runs', 'attempts', 'points', 'point_runs', 'latest_results') THEN 'results'
              WHEN relname IN ('run_telemetry', 'telemetry_chunks') THEN 'telemetry'
              WHEN relname IN ('blobs', 'upload_blobs') THEN 'uploads'
              WHEN relname = 'run_steps' THEN 'steps'
              WHEN relname = 'log_chunks' THEN 'logs'
              WHEN relname = 'kept_files' THEN 'files'
              ELSE 'other' END, sum(pg_total_relation_size(oid))
  FROM pg_class WHERE relkind = 'r' AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'runs'::regclass)
  GROUP BY 1)";

}  // namespace

std::map<std::string, std::int64_t> MeasureStorage(Database& database) {
  return Transact(database, [](Transaction& tx) {
    std::map<std::string, std::int64_t> bytes;
    const pqxx::result rows = tx.Exec(kStorageByKind);
    for (const auto row : rows) bytes[row[0].as<std::string>()] = row[1].as<std::int64_t>();
    return bytes;
  });
}

}  // namespace regatta::store
