#include "server/store/runs.h"

#include "core/error.h"
#include "server/store/transaction.h"

namespace regatta::store {
namespace {

std::string SelectRuns(std::string_view condition) {
  return fmt::format(R"(
    SELECT jsonb_build_object(
      'id', id, 'job_id', job_id, 'task', task || jsonb_build_object('device', device), 'repeat', repeat,
      'agent_id', agent_id, 'machine', (SELECT name FROM agents WHERE id = runs.agent_id),
      'state', 'RUN_STATE_' || upper(state), 'reason', reason, 'message', message, 'result', result,
      'attempts', ARRAY(
        SELECT jsonb_build_object(
          'number', number, 'machine', name, 'started_at', started_at, 'finished_at', finished_at,
          'reason', reason, 'progress', progress, 'log_size', log_size)
        FROM attempts JOIN agents ON agents.id = agent_id WHERE run_id = runs.id ORDER BY number))
    FROM runs WHERE job_id = $1 AND {} ORDER BY id LIMIT $2)",
                     condition);
}

}  // namespace

std::vector<v1::Run> ListRuns(Database& database, JobId job, RunId after, int limit) {
  return Transact(
      database, [&](Transaction& tx) { return tx.Query<v1::Run>(SelectRuns("id > $3"), job, limit, after); });
}

std::vector<v1::Run> ListRunningRuns(Database& database, JobId job, int limit) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns("state = 'running'"), job, limit);
  });
}

std::optional<v1::Steps> GetSteps(Database& database, RunId run) {
  return Transact(database, [&](Transaction& tx) -> std::optional<v1::Steps> {
    const pqxx::result rows =
        tx.Exec("SELECT steps FROM runs LEFT JOIN run_steps ON run_id = id WHERE id = $1", run);
    if (rows.empty()) throw NotFound("there is no run {}", run.value);
    if (rows[0][0].is_null()) return std::nullopt;
    v1::Steps steps;
    if (!steps.ParseFromString(ReadBytes(rows[0][0])))
      throw Failed("the steps of run {} are corrupt", run.value);
    return steps;
  });
}

}  // namespace regatta::store
