#include "server/store/history/point_runs.h"

#include "server/store/database/transaction.h"
#include "server/store/results/runs.h"

namespace regatta::store {
namespace {

constexpr std::string_view kJobsAtPoint = R"(
  SELECT job_id FROM point_runs
  WHERE point_id = $3 AND job_id <= $1
    AND ($4 = 1 OR (SELECT tags->>'dirty' FROM jobs WHERE id = job_id) IS DISTINCT FROM 'true')
  ORDER BY job_id DESC LIMIT $2)";

// `result || '{}'` unpacks the stored result once, and not for each part that is taken from it.
constexpr std::string_view kPointRuns = R"(
  SELECT run_id, job_id, jsonb_strip_nulls(jsonb_build_object(
    'metrics', (SELECT jsonb_object_agg(name, result->'metrics'->name) FROM unnest($3::text[]) name),
    'flags', jsonb_path_query_array(result, '$.flags[*]'),
    'environment', jsonb_build_object('timing', result #> '{environment,timing}'), 'loads', result->'loads'))
  FROM point_runs, LATERAL (SELECT result || '{}' AS result FROM runs WHERE id = run_id OFFSET 0) run
  WHERE point_id = $1 AND job_id = ANY ($2::bigint[]) ORDER BY job_id, run_id)";

}  // namespace

std::shared_ptr<JobList> JobsAtPoint(Transaction& tx, const std::string& point, bool with_dirty) {
  return std::make_shared<JobList>([&tx, point, with_dirty](std::int64_t limit) {
    return ReadIds(tx.Exec(kJobsAtPoint, limit, JobList::kPage, point, with_dirty ? 1 : 0));
  });
}

v1::Run ExampleRun(Transaction& tx, const std::string& point, std::int64_t job) {
  const pqxx::result run =
      tx.Exec("SELECT max(run_id) FROM point_runs WHERE point_id = $1 AND job_id = $2", point, job);
  return GetRun(tx, {run.one_field().as<std::int64_t>()});
}

std::vector<v1::Run> ReadPointRuns(Transaction& tx, const std::string& point,
                                   std::span<const std::int64_t> jobs,
                                   const std::vector<std::string>& metrics, const v1::Run& like) {
  v1::Run common;
  common.set_machine(like.machine());
  common.set_state(v1::RUN_STATE_SUCCEEDED);
  *common.mutable_task() = like.task();
  std::vector<v1::Run> runs;
  const pqxx::result rows = tx.Exec(kPointRuns, point, jobs, metrics);
  for (const auto row : rows) {
    v1::Run& run = runs.emplace_back(common);
    run.set_id(row[0].as<std::int64_t>());
    run.set_job_id(row[1].as<std::int64_t>());
    FromJson(row[2].view(), *run.mutable_result());
  }
  return runs;
}

}  // namespace regatta::store
