#include "server/store/housekeeping/deletion.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/durations.h"
#include "base/error.h"
#include "server/store/database/transaction.h"
#include "server/store/history/baselines.h"
#include "server/store/housekeeping/unused_uploads.h"
#include "server/store/jobs/jobs.h"
#include "server/store/watch/findings.h"

namespace regatta::store {
namespace {

using JobIds = std::span<const std::int64_t>;

// A transaction takes jobs until it has this many runs, so that others wait little for its locks and its log.
constexpr int kRunsPrunedAtOnce = 500;

// The jobs that must stay, each with the reason. For an open finding, the third column is its id.
constexpr std::string_view kJobsInUse = R"(
  SELECT job_id, 'unfinished', 0 FROM (SELECT DISTINCT job_id FROM runs WHERE finished_at IS NULL UNION SELECT job_id FROM unjudged) open
  UNION ALL
  SELECT job_id, 'finding', finding_id FROM findings JOIN changes ON finding_id = findings.id,
         LATERAL (SELECT job_id FROM runs WHERE id = ANY (ARRAY[before_run_id, after_run_id]) OFFSET 0) run
  WHERE findings.state = 'open')";

// The jobs whose runs a schedule's series are compared with.
constexpr std::string_view kJobsOfSeries = R"(
  SELECT DISTINCT job_id FROM runs WHERE id = ANY (ARRAY(
    SELECT unnest(ARRAY[usual_run_id, last_run_id]) FROM series WHERE schedule IN (SELECT name FROM schedules))))";

constexpr std::string_view kOldJobs = R"(
  SELECT id, raw_data_pruned_at IS NOT NULL FROM jobs WHERE submitted_at < now() - $1::interval ORDER BY id + 0)";

constexpr std::string_view kRunsOfJobs = "SELECT id FROM runs WHERE job_id = ANY ($1::bigint[])";

// Each takes the ids of runs.
constexpr std::array<std::string_view, 4> kDeleteRawData = {
    "DELETE FROM log_chunks WHERE run_id = ANY ($1::bigint[])",
    "DELETE FROM run_steps WHERE run_id = ANY ($1::bigint[])",
    "DELETE FROM run_telemetry WHERE run_id = ANY ($1::bigint[])",
    "DELETE FROM kept_files WHERE run_id = ANY ($1::bigint[])"};

constexpr std::array<std::string_view, 8> kDeleteRuns = {
    R"(DELETE FROM point_runs WHERE ctid = ANY (ARRAY(
         SELECT (SELECT ctid FROM point_runs WHERE (point_id, job_id, run_id) = (point_id(runs), runs.job_id, runs.id))
         FROM runs WHERE id = ANY ($1::bigint[]))))",
    // The next newest result of the point takes the place of one that goes.
    R"(WITH gone AS (DELETE FROM latest_results WHERE run_id = ANY ($1::bigint[]) RETURNING *)
       INSERT INTO latest_results
       SELECT agent_id, device, workload, params_hash, earlier.run_id FROM gone, LATERAL (
         SELECT run_id FROM point_runs WHERE point_id = (SELECT point_id(runs) FROM runs WHERE id = gone.run_id)
         ORDER BY job_id DESC, run_id DESC LIMIT 1) earlier
       ON CONFLICT DO NOTHING)",
    R"(WITH gone AS (
         DELETE FROM changes WHERE before_run_id = ANY ($1::bigint[]) OR after_run_id = ANY ($1::bigint[])
         RETURNING finding_id, series_id)
       DELETE FROM findings WHERE id IN (SELECT finding_id FROM gone) AND NOT EXISTS (
         SELECT FROM changes WHERE finding_id = findings.id AND (finding_id, series_id) NOT IN (TABLE gone)))",
    "UPDATE series SET usual_run_id = NULL WHERE usual_run_id = ANY ($1::bigint[])",
    "UPDATE series SET last_run_id = usual_run_id WHERE last_run_id = ANY ($1::bigint[])",
    "DELETE FROM unwatched WHERE run_id = ANY ($1::bigint[])",
    "DELETE FROM attempts WHERE run_id = ANY ($1::bigint[])",
    "DELETE FROM runs WHERE id = ANY ($1::bigint[])"};

// Each takes the ids of jobs.
constexpr std::array<std::string_view, 3> kDeleteJobs = {
    "DELETE FROM ticks WHERE job_id = ANY ($1::bigint[])",
    "DELETE FROM job_candidates WHERE job_id = ANY ($1::bigint[])",
    "DELETE FROM jobs WHERE id = ANY ($1::bigint[])"};

struct JobUse {
  std::string reason;
  std::int64_t finding = 0;
};

std::map<std::int64_t, JobUse> JobsInUse(Transaction& tx) {
  std::map<std::int64_t, JobUse> uses;
  const pqxx::result rows = tx.Exec(kJobsInUse);
  for (const auto row : rows)
    uses.try_emplace(row[0].as<std::int64_t>(), JobUse{row[1].as<std::string>(), row[2].as<std::int64_t>()});
  return uses;
}

// Returns how many runs they have.
std::int64_t DeleteJobs(Transaction& tx, JobIds jobs, bool raw_only) {
  const std::vector<std::int64_t> run_ids = ReadIds(tx.Exec(kRunsOfJobs, jobs));
  const JobIds runs = run_ids;
  for (const std::string_view sql : kDeleteRawData) tx.Exec(sql, runs);
  if (raw_only) {
    tx.Exec("UPDATE attempts SET log_size = 0 WHERE run_id = ANY ($1::bigint[]) AND log_size > 0", runs);
    tx.Exec("UPDATE jobs SET raw_data_pruned_at = now() WHERE id = ANY ($1::bigint[])", jobs);
  } else {
    ReleaseUploadsOf(tx, jobs);
    for (const std::string_view sql : kDeleteRuns) tx.Exec(sql, runs);
    for (const std::string_view sql : kDeleteJobs) tx.Exec(sql, jobs);
  }
  return std::ssize(runs);
}

pqxx::result OldJobs(Transaction& tx, const google::protobuf::Duration& age) {
  return tx.Exec(kOldJobs, std::chrono::ceil<std::chrono::milliseconds>(FromProto(age)));
}

void PlanWholeJobs(Transaction& tx, const google::protobuf::Duration& age,
                   const std::map<std::int64_t, JobUse>& uses, v1::PlanPruneResponse& plan) {
  std::set<std::int64_t> baselines = JobsInBaselines(tx);
  for (const std::int64_t job : ReadIds(tx.Exec(kJobsOfSeries))) baselines.insert(job);
  for (const std::int64_t job : ReadIds(OldJobs(tx, age))) {
    if (uses.contains(job)) {
      ++(*plan.mutable_kept())[uses.at(job).reason];
    } else if (baselines.contains(job)) {
      ++(*plan.mutable_kept())["baseline"];
    } else {
      plan.add_job_ids(job);
    }
  }
  plan.set_runs(tx.Exec("SELECT count(*) FROM runs WHERE job_id = ANY ($1::bigint[])", JobIds(plan.job_ids()))
                    .one_field()
                    .as<std::int64_t>());
}

}  // namespace

void DeleteJob(Database& database, JobId job) {
  database.Transact([&](Transaction& tx) {
    LockFindings(tx);
    if (tx.Exec("SELECT FROM jobs WHERE id = $1 FOR UPDATE", job).empty()) throw NoSuchJob(job);
    const std::map<std::int64_t, JobUse> uses = JobsInUse(tx);
    if (const auto use = uses.find(job.value); use != uses.end()) {
      if (use->second.finding == 0)
        throw Invalid("job {0} is not over; wait for it, or use `regatta cancel {0}`", job.value);
      throw Invalid("the open finding {1} rests on job {0}; first close it with `regatta accept {1}`",
                    job.value, use->second.finding);
    }
    DeleteJobs(tx, {&job.value, 1}, /*raw_only=*/false);
  });
}

v1::PlanPruneResponse PlanPrune(Database& database, const v1::PlanPruneRequest& request) {
  return Transact(database, [&](Transaction& tx) {
    const std::map<std::int64_t, JobUse> uses = JobsInUse(tx);
    v1::PlanPruneResponse plan;
    if (request.has_older_than()) PlanWholeJobs(tx, request.older_than(), uses, plan);
    const pqxx::result old =
        request.has_raw_older_than() ? OldJobs(tx, request.raw_older_than()) : pqxx::result();
    for (const auto row : old) {
      const auto job = row[0].as<std::int64_t>();
      if (!row[1].as<bool>() && !uses.contains(job) && !std::ranges::binary_search(plan.job_ids(), job))
        plan.add_raw_job_ids(job);
    }
    plan.set_upload_bytes(UnusedUploadBytes(tx, plan.job_ids()));
    return plan;
  });
}

void PruneSomeJobs(Database& database, std::span<const std::int64_t> jobs, bool raw_only,
                   v1::PruneJobsResponse& progress) {
  progress = Transact(database, [&](Transaction& tx) {
    LockFindings(tx);
    const std::map<std::int64_t, JobUse> uses = JobsInUse(tx);
    std::vector<std::int64_t> chosen;
    int looked_at = 0;
    for (int runs = 0; runs < kRunsPrunedAtOnce && looked_at < std::ssize(jobs); ++looked_at) {
      const std::int64_t job = jobs[looked_at];
      const int count = tx.Exec("SELECT count(*) FROM runs WHERE job_id = $1", job).one_field().as<int>();
      runs += std::max(count, 1);
      if (count > 0 && !uses.contains(job)) chosen.push_back(job);
    }
    v1::PruneJobsResponse after = progress;
    after.set_done(progress.done() + looked_at);
    after.set_jobs(progress.jobs() + static_cast<int>(chosen.size()));
    after.set_runs(progress.runs() + DeleteJobs(tx, chosen, raw_only));
    return after;
  });
}

}  // namespace regatta::store
