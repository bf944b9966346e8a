#include "server/store/results/imports.h"

#include "core/metrics/derived.h"
#include "core/results/archive.h"
#include "core/types/run_state.h"
#include "server/store/database/transaction.h"
#include "server/store/results/metric_definitions.h"
#include "server/store/results/runs.h"
#include "server/store/results/telemetry.h"

namespace regatta::store {
namespace {

constexpr std::string_view kFindJob = R"(
  SELECT id FROM jobs WHERE import_hash = sha256($1) OR (uuid = nullif($2, '')::uuid AND import_hash IS NULL))";

constexpr std::string_view kInsertImportedJob = R"(
  INSERT INTO jobs (import_hash, uuid, spec, submitted_at)
  VALUES (sha256($1), coalesce(nullif($2, '')::uuid, gen_random_uuid()), $3::jsonb->'spec',
          coalesce(($3::jsonb->>'submitted_at')::timestamptz, now()))
  RETURNING id)";

constexpr std::string_view kInsertRun = R"(
  INSERT INTO runs (job_id, task, device, repeat, priority, state, reason, message, result, finished_at, imported)
  SELECT $1, run->'task', run #>> '{task,device}', greatest((run->'repeat')::integer, 1), 0, $2, run->>'reason',
         run->>'message', CASE $2 WHEN 'succeeded' THEN run->'result' END, now(),
         jsonb_build_object('machine', run->'machine', 'attempts', run->'attempts', 'imported_from', run->'imported_from',
                            'gang', run->'gang', 'node', run->'node')
  FROM (SELECT $3::jsonb AS run) given
  RETURNING id)";

// Returns the result as it was stored.
v1::Result InsertRun(Transaction& tx, JobId job, const v1::Archive::Entry& entry) {
  v1::Run run = entry.run();
  if (run.has_result()) DeriveMetrics(*run.mutable_result());
  for (v1::Attempt& attempt : *run.mutable_attempts()) attempt.clear_log_size();  // An export has no logs.
  const RunId id{tx.Exec(kInsertRun, job, StateName(run.state()), run).one_field().as<std::int64_t>()};
  InsertTelemetry(tx, id, entry.telemetry());
  if (entry.has_steps()) InsertSteps(tx, id, entry.steps());
  return run.result();
}

}  // namespace

Imported ImportJob(Database& database, const v1::Archive& archive, const std::vector<std::string>& files) {
  const std::string content_key = ContentKey(archive);
  v1::Job job = archive.job();
  job.mutable_spec()->mutable_imported_files()->Assign(files.begin(), files.end());
  return Transact(database, [&](Transaction& tx) -> Imported {
    // Makes two simultaneous imports of one file take turns.
    tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", content_key);
    if (const pqxx::result known = tx.Exec(kFindJob, Bytes{content_key}, job.uuid()); !known.empty()) {
      return {.job = {known[0][0].as<std::int64_t>()}, .known = true};
    }
    const JobId id{
        tx.Exec(kInsertImportedJob, Bytes{content_key}, job.uuid(), job).one_field().as<std::int64_t>()};
    std::vector<v1::Result> results;
    for (const v1::Archive::Entry& entry : archive.runs()) results.push_back(InsertRun(tx, id, entry));
    StoreUnits(tx, results);
    return {.job = id};
  });
}

}  // namespace regatta::store
