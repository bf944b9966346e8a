#include "server/store/jobs/imports.h"

#include "base/digest.h"
#include "base/error.h"
#include "core/metrics/derived.h"
#include "core/results/archive.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "server/store/database/transaction.h"
#include "server/store/jobs/annotations.h"
#include "server/store/results/metric_definitions.h"
#include "server/store/results/runs.h"
#include "server/store/results/telemetry.h"

namespace regatta::store {
namespace {

constexpr std::string_view kFindJob = R"(
  SELECT id FROM jobs WHERE import_hash = sha256($1) OR (uuid = nullif($2, '')::uuid AND import_hash IS NULL))";

constexpr std::string_view kInsertImportedJob = R"(
  INSERT INTO jobs (import_hash, uuid, spec, submitted_at, submitted_by)
  VALUES (sha256($1), coalesce(nullif($2, '')::uuid, gen_random_uuid()), ($3::jsonb->'spec') - 'annotations',
          coalesce(($3::jsonb->>'submitted_at')::timestamptz, now()), $3::jsonb->>'submitted_by')
  RETURNING id)";

constexpr std::string_view kInsertRun = R"(
  INSERT INTO runs (job_id, task, device, repeat, priority, state, reason, message, result, epochs, finished_at, imported)
  SELECT $1, run->'task', run #>> '{task,device}', greatest((run->'repeat')::integer, 1), 0, $2, run->>'reason',
         run->>'message', CASE $2 WHEN 'succeeded' THEN run->'result' END, nullif(run->'epochs', '[]'), now(),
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

// The job that all these rows of a table were exported from, if it is on this server.
std::optional<JobId> FindExportedJob(Transaction& tx, const v1::Archive& archive) {
  if (archive.has_job()) return std::nullopt;
  std::optional<JobId> job;
  for (const v1::Archive::Entry& entry : archive.runs()) {
    if (tx.Exec("SELECT FROM runs WHERE id = $1", entry.run().id()).empty()) return std::nullopt;
    const v1::Run stored = GetRun(tx, {entry.run().id()});
    if (!IsExportOf(entry.run(), stored) || (job && job->value != stored.job_id())) return std::nullopt;
    job = JobId{stored.job_id()};
  }
  return job;
}

// The runs that come before those of the archive itself.
struct StagedParts {
  std::string id;
  int count = 0;
};

// Calls `take` with each staged part in turn, so that only one is in memory, and then with the last part.
void ForEachPart(Transaction& tx, const v1::Archive& last, const StagedParts& staged,
                 const std::function<void(const v1::Archive&)>& take) {
  for (int number = 0; number < staged.count; ++number) {
    const pqxx::result row =
        tx.Exec("SELECT archive FROM import_parts WHERE id = $1 AND part = $2", staged.id, number);
    v1::Archive part;
    if (row.empty() || !part.ParseFromString(ReadBytes(row[0][0])))
      throw Invalid("part {} of this import was not staged", number);
    take(part);
  }
  take(last);
}

Imported FindOrInsertJob(Transaction& tx, const v1::Archive& archive, const v1::Job& job,
                         const StagedParts& staged) {
  std::string content_key;
  std::size_t runs = 0;
  ForEachPart(tx, archive, staged, [&](const v1::Archive& part) {
    content_key += ContentKey(part);
    runs += part.runs_size();
  });
  if (runs > limits::kRunsPerJob)
    throw Invalid("an import may have {} runs, not {}", limits::kRunsPerJob, runs);
  // Makes two simultaneous imports of one file take turns.
  tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", Sha256(content_key));
  if (const pqxx::result known = tx.Exec(kFindJob, Bytes{content_key}, job.uuid()); !known.empty())
    return {.job = {known[0][0].as<std::int64_t>()}, .known = true};
  if (const std::optional<JobId> exported = FindExportedJob(tx, archive))
    return {.job = *exported, .known = true};

  const JobId id{
      tx.Exec(kInsertImportedJob, Bytes{content_key}, job.uuid(), job).one_field().as<std::int64_t>()};
  ForEachPart(tx, archive, staged, [&](const v1::Archive& part) {
    std::vector<v1::Result> results;
    for (const v1::Archive::Entry& entry : part.runs()) results.push_back(InsertRun(tx, id, entry));
    StoreUnits(tx, results);
  });
  v1::Annotations annotations = job.annotations();
  // A name that came with an export may be taken here, and that must not keep its results out.
  if (!annotations.name().empty() && annotations.name() == archive.job().annotations().name() &&
      !WhyNameIsTaken(tx, id, annotations.name()).empty()) {
    annotations.mutable_tags()->insert({"exported-name", annotations.name()});
    annotations.clear_name();
  }
  SetAnnotations(tx, id, annotations);
  return {.job = id};
}

}  // namespace

void StageImport(Database& database, const std::string& id, int part, const v1::Archive& archive) {
  database.Transact([&](Transaction& tx) {
    tx.Exec("DELETE FROM import_parts WHERE staged_at < now() - interval '1 day'");
    tx.Exec(
        "INSERT INTO import_parts VALUES ($1, $2, now(), $3) ON CONFLICT (id, part) DO UPDATE SET archive = "
        "$3",
        id, part, Bytes{archive.SerializeAsString()});
  });
}

Imported ImportJob(Database& database, const v1::ImportRequest& request, const std::string& submitter) {
  const v1::Archive& archive = request.archive();
  const StagedParts staged{.id = request.staged_id(), .count = request.staged_parts()};
  v1::Job job = archive.job();
  job.set_submitted_by(submitter);
  *job.mutable_spec()->mutable_imported_files() = request.files();
  job.mutable_annotations()->MergeFrom(request.annotations());
  CheckAnnotations(job.annotations());
  return Transact(database, [&](Transaction& tx) {
    const Imported imported = FindOrInsertJob(tx, archive, job, staged);
    if (staged.count > 0) tx.Exec("DELETE FROM import_parts WHERE id = $1", staged.id);
    return imported;
  });
}

}  // namespace regatta::store
