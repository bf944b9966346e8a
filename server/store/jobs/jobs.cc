#include "server/store/jobs/jobs.h"

#include <algorithm>

#include "base/error.h"
#include "core/schedule/schedule.h"
#include "core/types/run_state.h"
#include "server/store/database/transaction.h"
#include "server/store/jobs/annotations.h"
#include "server/store/jobs/job_search.h"

namespace regatta::store {
namespace {

constexpr std::string_view kInsertJob = R"(
  INSERT INTO jobs (request_id, spec, submitted_by) VALUES (nullif($1, ''), $2::jsonb - 'annotations', $3)
  ON CONFLICT (request_id) DO NOTHING RETURNING id)";

constexpr std::string_view kInsertScheduledJob = R"(
  INSERT INTO jobs (spec, submitted_by, schedule, confirms, deadline, may_fail)
  VALUES ($1, format('%s %s', CASE $3::integer WHEN 1 THEN 'rerun for' ELSE 'schedule' END, $2::text), $2, $3 = 1,
          now() + $4::interval, $3 = 0)
  RETURNING id)";

constexpr std::string_view kSelectJobs = R"(
  SELECT jsonb_build_object(
    'id', id, 'uuid', uuid, 'spec', spec, 'submitted_at', submitted_at, 'submitted_by', submitted_by,
    'annotations', jsonb_build_object('name', job_name, 'note', note, 'tags', tags), 'raw_data_pruned_at', raw_data_pruned_at,
    'counts', (SELECT jsonb_object_agg(state, count)
               FROM (SELECT state, count(*) FROM runs WHERE job_id = jobs.id GROUP BY state) counts),
    'spend', CASE WHEN spec ? 'rent' THEN (
               SELECT sum(spend) FROM (
                 SELECT spend FROM rentals WHERE job_id = jobs.id
                 UNION ALL SELECT (SELECT sum(spend) FROM attempts WHERE run_id = runs.id) FROM runs
                 WHERE job_id = jobs.id AND NOT EXISTS (SELECT FROM rentals WHERE agent_id = runs.agent_id)) parts)
             ELSE (SELECT sum((SELECT sum(spend) FROM attempts WHERE run_id = runs.id)) FROM runs WHERE job_id = jobs.id) END,
    'rentals', ARRAY(SELECT to_jsonb(rentals) - 'log' FROM rentals WHERE job_id = jobs.id ORDER BY rentals.id),
    'waiting_for', ARRAY(
      SELECT DISTINCT format('%s (%s)', name, why)
      FROM (SELECT DISTINCT ON (agent_id, task->>'workload') agent_id, task
            FROM runs WHERE job_id = jobs.id AND finished_at IS NULL AND lease_expires_at IS NULL) runs
      LEFT JOIN job_candidates ON job_id = jobs.id AND runs.agent_id IS NULL
      CROSS JOIN LATERAL (
        SELECT name, CASE WHEN online_until <= now() THEN 'offline' ELSE coalesce(
                 holding_back, 'it must be started with --allow ' || missing_permission(task, id)) END AS why
        FROM agents WHERE id = coalesce(runs.agent_id, job_candidates.agent_id) AND (departed_at IS NULL) IS TRUE OFFSET 0) agent
      WHERE why IS NOT NULL ORDER BY 1 LIMIT 5))
  FROM jobs WHERE id BETWEEN $1 AND $2 ORDER BY id DESC LIMIT $3)";

constexpr std::string_view kLockJob = "SELECT FROM jobs WHERE id = $1 FOR NO KEY UPDATE";

constexpr std::string_view kCancelRuns = R"(
  UPDATE runs
  SET cancel_requested = true,
      state = CASE state WHEN 'queued' THEN 'cancelled' ELSE state END,
      reason = CASE state WHEN 'queued' THEN 'cancelled' ELSE reason END,
      finished_at = CASE state WHEN 'queued' THEN now() END
  WHERE job_id = $1 AND finished_at IS NULL
  RETURNING state, task->>'workload')";

std::optional<JobId> FirstId(const pqxx::result& rows) {
  if (rows.empty()) return std::nullopt;
  return JobId{rows[0][0].as<std::int64_t>()};
}

}  // namespace

void InsertPlan(Transaction& tx, JobId job, int priority, const Plan& plan) {
  if (plan.runs.empty()) return;
  using Nullable = std::optional<std::string>;
  auto runs = pqxx::stream_to::table(tx.work(), {"runs"},
                                     {"job_id", "agent_id", "task", "device", "repeat", "priority", "state",
                                      "reason", "message", "finished_at", "gang", "node"});
  for (const v1::Run& run : plan.runs) {
    runs.write_values(job.value, run.agent_id().empty() ? Nullable() : run.agent_id(), ToJson(run.task()),
                      run.task().device(), run.repeat(), priority, StateName(run.state()), run.reason(),
                      run.message(), IsFinal(run.state()) ? Nullable("now") : Nullable(), run.gang(),
                      run.node());
  }
  runs.complete();

  const bool for_one = std::ranges::all_of(
      plan.runs, [&](const v1::Run& run) { return run.agent_id() == plan.runs[0].agent_id(); });
  tx.Notify(for_one ? AgentId{plan.runs.at(0).agent_id()} : AgentId());

  if (plan.candidates.empty()) return;
  auto candidates = pqxx::stream_to::table(tx.work(), {"job_candidates"}, {"job_id", "agent_id"});
  for (const AgentId& agent : plan.candidates) candidates.write_values(job.value, agent.value);
  candidates.complete();
}

Error NoSuchJob(JobId job) { return NotFound("there is no job {}; `regatta jobs` lists them", job.value); }

std::optional<JobId> CreateJob(Transaction& tx, const v1::JobSpec& spec, const std::string& request_id,
                               const Plan& plan, const std::string& submitter) {
  const std::optional<JobId> job = FirstId(tx.Exec(kInsertJob, request_id, spec, submitter));
  if (!job) return job;
  InsertPlan(tx, *job, spec.priority(), plan);
  if (spec.has_annotations()) SetAnnotations(tx, *job, spec.annotations());
  return job;
}

std::optional<JobId> CreateJob(Database& database, const v1::JobSpec& spec, const std::string& request_id,
                               const Plan& plan, const std::string& submitter) {
  return Transact(database,
                  [&](Transaction& tx) { return CreateJob(tx, spec, request_id, plan, submitter); });
}

JobId CreateJob(Transaction& tx, const v1::JobSpec& spec, const Plan& plan, const ScheduledJob& scheduled) {
  const JobId job{
      tx.Exec(kInsertScheduledJob, spec, scheduled.schedule, scheduled.confirms ? 1 : 0, scheduled.deadline)
          .one_field()
          .as<std::int64_t>()};
  InsertPlan(tx, job, kScheduledPriority + (scheduled.confirms ? 1 : 0), plan);
  if (spec.has_annotations()) SetAnnotations(tx, job, spec.annotations());
  return job;
}

std::optional<JobId> FindRequest(Database& database, const std::string& request_id) {
  return Transact(database, [&](Transaction& tx) {
    return FirstId(tx.Exec("SELECT id FROM jobs WHERE request_id = $1", request_id));
  });
}

v1::Job GetJob(Database& database, JobId job) {
  auto jobs =
      Transact(database, [&](Transaction& tx) { return tx.Query<v1::Job>(kSelectJobs, job, job, 1); });
  if (jobs.empty()) throw NoSuchJob(job);
  return std::move(jobs[0]);
}

std::vector<v1::Job> ListJobs(Database& database, JobId before, int limit, const v1::JobFilter& filter) {
  return Transact(database, [&](Transaction& tx) {
    const JobLists lists = ListsFor(tx, filter);
    if (lists.empty()) return tx.QueryReadable<v1::Job>(kSelectJobs, 0, before.value - 1, limit);
    std::vector<v1::Job> jobs;
    for (const std::int64_t id : IntersectJobs(lists, before, limit))
      std::ranges::move(tx.QueryReadable<v1::Job>(kSelectJobs, id, id, 1), std::back_inserter(jobs));
    return jobs;
  });
}

std::string OwnerOfJob(Transaction& tx, JobId job) {
  const pqxx::result owner = tx.Exec(
      "SELECT coalesce(owner, submitted_by) FROM jobs LEFT JOIN schedules ON name = schedule WHERE id = $1",
      job);
  if (owner.empty()) throw NoSuchJob(job);
  return owner[0][0].as<std::string>();
}

std::string OwnerOfJob(Database& database, JobId job) {
  return Transact(database, [&](Transaction& tx) { return OwnerOfJob(tx, job); });
}

Cancellation CancelJob(Database& database, JobId job) {
  return Transact(database, [&](Transaction& tx) {
    if (tx.Exec(kLockJob, job).empty()) throw NoSuchJob(job);
    Cancellation cancellation;
    const pqxx::result rows = tx.Exec(kCancelRuns, job);
    for (const auto row : rows) {
      if (row[0].view() == "running") {
        ++cancellation.stopping;
      } else {
        cancellation.cancelled.push_back(row[1].as<std::string>());
      }
    }
    if (cancellation.stopping > 0) tx.Notify();
    return cancellation;
  });
}

}  // namespace regatta::store
