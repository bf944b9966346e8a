#include "server/store/results/runs.h"

#include "base/error.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

std::string SelectRuns(std::string_view condition) {
  return fmt::format(R"(
    SELECT jsonb_build_object(
      'id', id, 'job_id', job_id, 'task', task || jsonb_build_object('device', device), 'repeat', repeat,
      'agent_id', agent_id,
      'machine', coalesce((SELECT name FROM agents WHERE id = runs.agent_id),
                          (SELECT machine FROM rentals WHERE placeholder_id = runs.id LIMIT 1)),
      'state', 'RUN_STATE_' || upper(state), 'reason', reason, 'message', message, 'result', result,
      'gang', gang, 'node', node, 'epochs', epochs,
      'attempts', ARRAY(
        SELECT jsonb_build_object(
          'number', number, 'machine', name, 'started_at', started_at, 'finished_at', finished_at,
          'reason', reason, 'progress', progress, 'log_size', log_size, 'spend', spend)
        FROM attempts JOIN agents ON agents.id = agent_id WHERE run_id = runs.id ORDER BY number))
      || coalesce(imported, '{{}}')
    FROM runs WHERE {} ORDER BY id LIMIT $2)",
                     condition);
}

constexpr std::string_view kLatestWithRepeats = R"(
  id IN (SELECT repeats.id
         FROM latest_results JOIN runs newest ON newest.id = run_id
         JOIN runs repeats ON (repeats.job_id, repeats.agent_id, repeats.device, repeats.task) =
                              (newest.job_id, newest.agent_id, newest.device, newest.task)
         WHERE workload = $1 AND repeats.state = 'succeeded' AND NOT EXISTS (
           SELECT FROM jsonb_each_text($3::jsonb->'params')
           WHERE key <> 'device' AND lower(value) <> lower(coalesce(newest.task->'params'->>key, '')))))";

constexpr std::string_view kLatestPeaks = R"(
  id = ANY (ARRAY(SELECT run_id FROM latest_results
                  WHERE agent_id = ANY ($1::uuid[]) AND workload IN ('gemm', 'bandwidth'))))";

}  // namespace

std::vector<v1::Run> ListRuns(Database& database, JobId job, RunId after, int limit) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns("job_id = $1 AND id > $3"), job, limit, after);
  });
}

std::vector<v1::Run> ListRuns(Transaction& tx, JobId job) {
  return tx.Query<v1::Run>(SelectRuns("job_id = $1"), job, INT32_MAX);
}

std::vector<v1::Run> ListRunningRuns(Database& database, JobId job, int limit) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns("job_id = $1 AND state = 'running'"), job, limit);
  });
}

std::vector<v1::Run> ListLatestRuns(Database& database, const std::string& workload, const Params& params,
                                    int limit) {
  v1::Task wanted;
  *wanted.mutable_params() = params;
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns(kLatestWithRepeats), workload, limit, wanted);
  });
}

std::vector<v1::Run> ListPeaksBeside(Database& database, std::span<const v1::Run> runs) {
  std::vector<AgentId> agents;
  for (const v1::Run& run : runs) {
    if (!run.agent_id().empty() && run.result().metrics().contains("flops"))
      agents.push_back({run.agent_id()});
  }
  if (agents.empty()) return {};
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns(kLatestPeaks), agents, INT32_MAX);
  });
}

std::vector<v1::Run> FindRuns(Database& database, std::span<const std::int64_t> ids) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Run>(SelectRuns("id = ANY ($1::bigint[])"), ids, INT32_MAX);
  });
}

v1::Run GetRun(Transaction& tx, RunId run) { return tx.Query<v1::Run>(SelectRuns("id = $1"), run, 1).at(0); }

std::vector<v1::Run> ListAgentsRuns(Transaction& tx, JobId job, const AgentId& agent) {
  return tx.Query<v1::Run>(SelectRuns(R"(job_id = $1 AND (agent_id = $3 OR gang IN (
                                           SELECT gang FROM runs WHERE job_id = $1 AND agent_id = $3 AND gang > 0)))"),
                           job, INT32_MAX, agent);
}

void InsertSteps(Transaction& tx, RunId run, const v1::Steps& steps) {
  tx.Exec("INSERT INTO run_steps VALUES ($1, $2)", run, Bytes{steps.SerializeAsString()});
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
