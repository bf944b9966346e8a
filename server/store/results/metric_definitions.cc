#include "server/store/results/metric_definitions.h"

#include <set>

#include "core/metrics/definitions.h"
#include "core/metrics/units.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kStoreMetric = R"(
  INSERT INTO metrics VALUES ($1, $2, $3, $4, nullif($5::integer, 0), nullif($6, ''), $7)
  ON CONFLICT (name) DO UPDATE
  SET (unit, better, watched, speed_rank, derived_from, description) =
      (excluded.unit, excluded.better, excluded.watched, excluded.speed_rank, excluded.derived_from, excluded.description))";

constexpr std::string_view kInsertUnit =
    "INSERT INTO units VALUES ($1, $2, $3, nullif($4, '')) ON CONFLICT DO NOTHING";

// The built-in workloads' units need none, so storing their results costs no extra statement.
bool NeedsRow(const std::string& name, const std::string& unit) {
  const MetricDefinition* definition = FindDefinition(name);
  if (definition != nullptr && definition->unit == unit) return false;
  const UnitInfo info = DescribeUnit(unit);
  return info.base != unit || (info.better && (definition == nullptr || definition->better != *info.better));
}

// Sorted, so that two transactions cannot wait for each other.
void InsertUnits(Transaction& tx, const std::set<std::string>& units) {
  for (const std::string& unit : units) {
    const UnitInfo info = DescribeUnit(unit);
    if (info.base != unit || info.better)
      tx.Exec(kInsertUnit, unit, info.base, info.factor,
              std::string(info.better ? ToText(*info.better) : ""));
  }
}

}  // namespace

void StoreMetricDefinitions(Database& database) {
  database.Transact([](Transaction& tx) {
    tx.Exec("SELECT pg_advisory_xact_lock(hashtext('regatta metrics'))");
    // At the first start after an upgrade, the newest results' units have no rows yet.
    const bool is_first = tx.Exec("SELECT FROM metrics LIMIT 1").empty();
    const pqxx::result stored = tx.Exec(is_first ? "SELECT DISTINCT unit FROM latest_result WHERE unit <> ''"
                                                 : "DELETE FROM units RETURNING unit");
    std::set<std::string> units;
    for (const auto row : stored) units.insert(row[0].as<std::string>());
    InsertUnits(tx, units);
    for (const MetricDefinition& each : MetricDefinitions()) {
      tx.Exec(kStoreMetric, std::string(each.name), std::string(each.unit), std::string(ToText(each.better)),
              std::string(ToText(each.watched)), each.speed_rank, std::string(each.derived_from),
              std::string(each.description));
    }
  });
}

void StoreUnits(Transaction& tx, std::span<const v1::Result> results) {
  std::set<std::string> units;
  for (const v1::Result& result : results) {
    for (const auto& [name, metric] : result.metrics()) {
      if (NeedsRow(name, metric.unit())) units.insert(metric.unit());
    }
  }
  InsertUnits(tx, units);
}

}  // namespace regatta::store
