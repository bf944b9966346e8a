#include "server/store/census.h"

#include "server/store/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kTakeCensus = R"(
  SELECT count(*) FILTER (WHERE online_until > now()), count(*) FILTER (WHERE online_until <= now()),
         (SELECT count(*) FROM runs WHERE state = 'queued'), (SELECT count(*) FROM runs WHERE state = 'running')
  FROM agents WHERE departed_at IS NULL)";

constexpr std::string_view kLatestResults = R"(
  SELECT jsonb_build_object(
    'machine', agents.name, 'task', task || jsonb_build_object('device', runs.device),
    'result', jsonb_build_object('metrics', result->'metrics'),
    'attempts', jsonb_build_array(jsonb_build_object('finished_at', finished_at)))
  FROM latest_results JOIN runs ON runs.id = run_id JOIN agents ON agents.id = runs.agent_id
  WHERE departed_at IS NULL ORDER BY run_id DESC LIMIT $1)";

}  // namespace

Census TakeCensus(Database& database) {
  return Transact(database, [](Transaction& tx) {
    const pqxx::row row = tx.Exec(kTakeCensus).one_row();
    return Census{.agents_online = row[0].as<int>(),
                  .agents_offline = row[1].as<int>(),
                  .runs_queued = row[2].as<int>(),
                  .runs_running = row[3].as<int>()};
  });
}

std::vector<v1::Run> LatestResults(Database& database, int limit) {
  return Transact(database, [&](Transaction& tx) { return tx.Query<v1::Run>(kLatestResults, limit); });
}

}  // namespace regatta::store
