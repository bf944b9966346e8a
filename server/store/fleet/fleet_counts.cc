#include "server/store/fleet/fleet_counts.h"

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kCountFleet = R"(
  SELECT count(*) FILTER (WHERE online_until > now()), count(*) FILTER (WHERE online_until <= now()),
         (SELECT count(*) FROM runs WHERE state = 'queued'), (SELECT count(*) FROM runs WHERE state = 'running')
  FROM agents WHERE departed_at IS NULL)";

constexpr std::string_view kLongestWait = R"(
  SELECT coalesce(extract(epoch FROM now() - min(submitted_at)), 0) FROM jobs WHERE id IN (
    SELECT job_id FROM agents JOIN runs ON runs.id = next_run(agents.id) WHERE online_until > now() AND holding_back IS NULL
    UNION SELECT job_id FROM runs WHERE agent_id IS NULL AND state = 'queued'
                                    AND NOT EXISTS (SELECT FROM rentals WHERE placeholder_id = runs.id)))";

constexpr std::string_view kClaimReporting = R"(
  INSERT INTO fleet_reporter AS old (server, until) VALUES ($1, now() + $2::interval)
  ON CONFLICT (only_row) DO UPDATE SET server = excluded.server, until = excluded.until
  WHERE old.server = excluded.server OR old.until < now())";

constexpr std::string_view kLatestResults = R"(
  SELECT jsonb_build_object(
    'machine', agents.name, 'task', task || jsonb_build_object('device', runs.device),
    'result', jsonb_build_object('metrics', result->'metrics'),
    'attempts', jsonb_build_array(jsonb_build_object('finished_at', finished_at)))
  FROM latest_results JOIN runs ON runs.id = run_id JOIN agents ON agents.id = runs.agent_id
  WHERE departed_at IS NULL ORDER BY run_id DESC LIMIT $1)";

}  // namespace

FleetCounts CountFleet(Database& database) {
  return Transact(database, [](Transaction& tx) {
    const pqxx::row row = tx.Exec(kCountFleet).one_row();
    return FleetCounts{.agents_online = row[0].as<int>(),
                       .agents_offline = row[1].as<int>(),
                       .runs_queued = row[2].as<int>(),
                       .runs_running = row[3].as<int>()};
  });
}

Seconds LongestWait(Database& database) {
  return Transact(database,
                  [](Transaction& tx) { return Seconds(tx.Exec(kLongestWait).one_field().as<double>()); });
}

bool ClaimReporting(Database& database, const std::string& server, std::chrono::milliseconds term) {
  return Transact(
      database, [&](Transaction& tx) { return tx.Exec(kClaimReporting, server, term).affected_rows() > 0; });
}

std::vector<v1::Run> LatestResults(Database& database, int limit) {
  return Transact(database, [&](Transaction& tx) { return tx.Query<v1::Run>(kLatestResults, limit); });
}

}  // namespace regatta::store
