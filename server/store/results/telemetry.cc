#include "server/store/results/telemetry.h"

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr int kExpiredAtOnce = 200;

constexpr std::string_view kInsertTelemetry = R"(
  WITH given AS (SELECT $2::jsonb AS telemetry),
  head AS (
    INSERT INTO run_telemetry (run_id, started_at, phases, pooled_samples)
    SELECT $1::bigint, coalesce((telemetry->>'started_at')::timestamptz, now()), telemetry->'phases',
           (telemetry->>'pooled_samples')::bigint
    FROM given)
  INSERT INTO telemetry_chunks
  SELECT $1::bigint, series.* FROM given, jsonb_to_recordset(telemetry->'series')
                           AS series (device text, metric text, unit text, seconds real[], samples real[]))";

constexpr std::string_view kGetTelemetry = R"(
  SELECT to_jsonb(run_telemetry) || jsonb_build_object('series', ARRAY(
    SELECT to_jsonb(chunks) FROM telemetry_chunks chunks WHERE run_id = $1 ORDER BY device, metric))
  FROM run_telemetry WHERE run_id = $1)";

constexpr std::string_view kExpireTelemetry = R"(
  DELETE FROM run_telemetry WHERE run_id IN (
    SELECT run_id FROM run_telemetry WHERE stored_at < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED))";

}  // namespace

void InsertTelemetry(Transaction& tx, RunId run, const v1::Telemetry& telemetry) {
  if (!telemetry.series().empty()) tx.Exec(kInsertTelemetry, run, telemetry);
}

std::optional<v1::Telemetry> GetTelemetry(Database& database, RunId run) {
  auto found =
      Transact(database, [&](Transaction& tx) { return tx.Query<v1::Telemetry>(kGetTelemetry, run); });
  if (found.empty()) return std::nullopt;
  return std::move(found[0]);
}

bool ExpireTelemetry(Database& database, std::chrono::days age) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Exec(kExpireTelemetry, std::chrono::milliseconds(age), kExpiredAtOnce).affected_rows() ==
           kExpiredAtOnce;
  });
}

}  // namespace regatta::store
