#include "server/store/watch/series.h"

#include <absl/strings/str_split.h>

#include <map>
#include <set>

#include "core/metrics/direction.h"
#include "core/plan/command.h"
#include "core/plan/command_extras.h"
#include "core/schedule/schedule.h"
#include "core/watch/series_values.h"
#include "server/store/database/transaction.h"
#include "server/store/jobs/jobs.h"
#include "server/store/results/runs.h"
#include "server/store/watch/absences.h"
#include "server/store/watch/findings.h"

namespace regatta::store {
namespace {

constexpr std::string_view kTakeUnjudged = R"(
  WITH taken AS (
    DELETE FROM unjudged WHERE (job_id, agent_id) = (
      SELECT job_id, agent_id FROM unjudged WHERE NOT EXISTS (
        SELECT FROM runs WHERE (job_id, agent_id) = (unjudged.job_id, unjudged.agent_id) AND finished_at IS NULL)
      ORDER BY job_id LIMIT 1)
    RETURNING job_id, agent_id)
  SELECT job_id, agent_id, confirms, coalesce(definition, jsonb_build_object('name', schedule))
  FROM taken JOIN jobs ON jobs.id = job_id LEFT JOIN schedules ON name = schedule)";

constexpr std::string_view kNoteUnjudged = R"(
  INSERT INTO unwatched SELECT schedule, $2, runs.id, $3 FROM jobs JOIN runs ON job_id = jobs.id
  WHERE jobs.id = $1 AND agent_id = $2 LIMIT 1)";

constexpr std::string_view kUnitsOfSeries =
    "SELECT unit FROM series WHERE (agent_id, point, metric, schedule) = ($1, $2, $3, $4) ORDER BY "
    "usual_run_id DESC NULLS "
    "LAST";

constexpr std::string_view kOpenSeries = R"(
  INSERT INTO series (agent_id, point, metric, unit, schedule, last_run_id) VALUES ($1, $2, $3, $4, $5, $6)
  ON CONFLICT (schedule, agent_id, point, metric, unit) DO UPDATE SET last_run_id = $6
  RETURNING id, watch)";

constexpr std::string_view kSaveSeries = R"(
  UPDATE series
  SET watch = $2, usual_run_id = coalesce(nullif($3::bigint, 0), usual_run_id),
      since = CASE WHEN $2::jsonb->>'phase' IN ('PHASE_SUSPECT', 'PHASE_LIKELY', 'PHASE_CONFIRMED')
                   THEN coalesce(since, (SELECT finished_at FROM runs WHERE id = $4)) END
  WHERE id = $1)";

void AddUnwatched(Transaction& tx, const std::string& schedule, const v1::Run& run, const std::string& why) {
  tx.Exec("INSERT INTO unwatched VALUES ($1, $2, $3, $4)", schedule, run.agent_id(), run.id(), why);
}

WatchEvent Judge(Transaction& tx, const v1::Schedule& schedule, SeriesValue measured) {
  // A script that changes from seconds to milliseconds continues its series.
  const pqxx::result units =
      tx.Exec(kUnitsOfSeries, measured.run->agent_id(), measured.point, measured.metric, schedule.name());
  for (const auto unit : units) {
    if (measured.ConvertTo(unit[0].as<std::string>())) break;
  }
  const pqxx::result row = tx.Exec(kOpenSeries, measured.run->agent_id(), measured.point, measured.metric,
                                   measured.unit, schedule.name(), measured.run->id());
  const auto series = row[0][0].as<std::int64_t>();
  v1::Watch watch;
  FromJson(row[0][1].view(), watch);
  if (watch.better().empty()) watch.set_better(ToText(AssumedDirection(measured.metric, measured.unit)));
  const WatchEvent event = Observe(watch, measured.observation, MinChangeOf(schedule));
  const bool usual = event == WatchEvent::kJoinedBaseline && watch.phase() == v1::Watch::PHASE_UNSPECIFIED;
  tx.Exec(kSaveSeries, series, watch, usual ? measured.run->id() : 0, measured.run->id());
  if (event == WatchEvent::kConfirmed) AddChange(tx, series, watch, measured);
  if (event == WatchEvent::kRecovered) MarkRecovered(tx, series);
  if (watch.baseline_size() < kFewestInBaseline && !measured.observation.rerun) {
    AddUnwatched(tx, schedule.name(), *measured.run,
                 fmt::format("{} has {} of the {} results that its baseline needs.", measured.metric,
                             std::max(watch.baseline_size(), watch.flagged_size()), kFewestInBaseline));
  }
  return event;
}

// Describes a rerun's task as a benchmark, for `regatta jobs` and `regatta rerun`.
void Describe(v1::Task task, v1::Benchmark& benchmark) {
  UseCommandWorkloadName(task);
  benchmark.set_workload(task.workload());
  benchmark.set_repeat(kReruns);
  benchmark.set_profile(task.profile());
  *benchmark.mutable_stopping() = task.stopping();
  if (task.has_command()) *benchmark.mutable_command() = task.command();
  if (!task.upload().empty()) benchmark.mutable_upload()->set_id(task.upload());
  std::map<std::string, std::string> params(task.params().begin(), task.params().end());
  params.erase(kCommand);
  params["device"] = task.device();
  for (const auto& [name, value] : params) {
    v1::Axis& axis = *benchmark.add_sweep();
    axis.set_name(name);
    const bool joins_loads = task.workload() == kServing && (name == "rate" || name == "concurrency");
    for (const std::string_view each : absl::StrSplit(value, joins_loads ? ',' : '\0')) axis.add_values(each);
  }
}

void QueueReruns(Transaction& tx, const v1::Schedule& schedule, const std::set<const v1::Run*>& suspects,
                 const std::vector<v1::Run>& runs) {
  v1::JobSpec spec;
  spec.set_selector("name=" + (*suspects.begin())->machine());
  Plan plan;
  int gangs = 0;
  for (int repeat = 1; repeat <= kReruns; ++repeat) {
    for (const v1::Run* suspect : suspects) {
      if (repeat == 1) Describe(suspect->task(), *spec.add_benchmarks());
      const int gang = suspect->gang() > 0 ? ++gangs : 0;
      for (const v1::Run& run : runs) {
        if (&run != suspect && (gang == 0 || run.gang() != suspect->gang())) continue;
        v1::Run& again = plan.runs.emplace_back();
        *again.mutable_task() = run.task();
        again.set_agent_id(run.agent_id());
        again.set_state(v1::RUN_STATE_QUEUED);
        again.set_repeat(repeat);
        again.set_gang(gang);
        again.set_node(run.node());
      }
    }
  }
  CreateJob(tx, spec, plan,
            {.schedule = schedule.name(), .deadline = DeadlineOf(schedule), .confirms = true});
}

void JudgeJob(Transaction& tx, const v1::Schedule& schedule, const JudgedJob& job) {
  const std::vector<v1::Run> runs = ListAgentsRuns(tx, job.id, job.agent);
  const std::vector<PointRuns> points = GroupByPoint(runs, job.agent.value, schedule.spec());
  if (!job.is_rerun) {
    tx.Exec("DELETE FROM unwatched WHERE (schedule, agent_id) = ($1, $2)", schedule.name(), job.agent);
    for (const PointRuns& point : points) {
      for (const std::string& why : point.NotWatched())
        AddUnwatched(tx, schedule.name(), point.Example(), why);
    }
  }
  std::set<const v1::Run*> suspects = JudgeAbsences(tx, schedule.name(), job, points);
  for (SeriesValue& measured : ExtractSeriesValues(runs, schedule.spec())) {
    if (measured.run->agent_id() != job.agent.value) continue;
    measured.observation.rerun = job.is_rerun;
    const std::optional<std::string> fault = tx.Try(fmt::format("judge run {}", measured.run->id()), [&] {
      if (Judge(tx, schedule, measured) == WatchEvent::kRerun) suspects.insert(measured.run);
    });
    if (fault) AddUnwatched(tx, schedule.name(), *measured.run, "A metric could not be judged: " + *fault);
  }
  if (!suspects.empty()) QueueReruns(tx, schedule, suspects, runs);
  MarkPlanned(tx, schedule.name(), job, points);
}

}  // namespace

bool JudgeResults(Database& database) {
  return Transact(database, [](Transaction& tx) {
    LockFindings(tx);
    const pqxx::result taken = tx.Exec(kTakeUnjudged);
    if (taken.empty()) return false;
    const JudgedJob job{.id = {taken[0][0].as<std::int64_t>()},
                        .agent = {taken[0][1].as<std::string>()},
                        .is_rerun = taken[0][2].as<bool>()};
    v1::Schedule schedule;
    const std::optional<std::string> fault = tx.Try(fmt::format("judge job {}", job.id.value), [&] {
      FromJson(taken[0][3].view(), schedule);
      JudgeJob(tx, schedule, job);
    });
    if (fault)
      tx.Exec(kNoteUnjudged, job.id, job.agent,
              fmt::format("Job {} could not be judged: {}", job.id.value, *fault));
    return true;
  });
}

}  // namespace regatta::store
