#include "server/store/history/baselines.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "core/history/baseline.h"
#include "core/history/job_values.h"
#include "core/types/limits.h"
#include "server/store/database/transaction.h"
#include "server/store/history/point_runs.h"
#include "server/store/results/runs.h"

namespace regatta::store {
namespace {

constexpr std::string_view kPointsOfJob = R"(
  SELECT id, point_id(runs) FROM runs
  WHERE job_id = $1 AND NOT task ? 'contest' AND greatest(node, (imported->>'node')::integer) = 0)";

constexpr std::string_view kNoteBaseline = R"(
  INSERT INTO baselines SELECT md5(tags::text)::uuid, tags, now() FROM (SELECT $1::jsonb->'against' AS tags) given
  ON CONFLICT (id) DO UPDATE SET checked_at = now())";

constexpr std::string_view kBaselinesInUse = R"(
  SELECT jsonb_build_object('tags', tags) FROM baselines WHERE checked_at > now() - interval '90 days'
  UNION VALUES ('{"tags": {"branch": "main"}}'::jsonb), ('{"tags": {"branch": "master"}}'))";

constexpr std::string_view kNewestAtEachPoint = R"(
  SELECT DISTINCT job_id FROM (
    SELECT job_id, dense_rank() OVER (PARTITION BY point_id ORDER BY job_id DESC) AS place FROM point_runs
    WHERE (job_id IN (SELECT id FROM jobs WHERE id = ANY ($1::bigint[]) AND ($3 = 1 OR tags->>'dirty' IS DISTINCT FROM 'true'))) IS TRUE
  ) ranked WHERE place <= $2)";

// The job's own metrics and the baseline's, so that one which has vanished is missed.
std::vector<std::string> MetricsToCheck(const std::vector<v1::Run>& own, const v1::Run& of_baseline) {
  std::vector<std::string> metrics = GatedMetrics(of_baseline);
  const auto measured = std::ranges::find_if(own, &v1::Run::has_result);
  if (measured == own.end()) {
    metrics.resize(std::min<std::size_t>(metrics.size(), 1));
    return metrics;
  }
  for (const std::string& name : GatedMetrics(*measured)) {
    const bool is_fallback = name == "total_time" && !metrics.empty();
    if (!is_fallback && std::ranges::count(metrics, name) == 0) metrics.push_back(name);
  }
  return metrics;
}

// The job's runs, by the id of their point and in the order of each point's first run.
std::vector<std::pair<std::string, std::vector<v1::Run>>> RunsByPoint(Transaction& tx, JobId job) {
  std::map<std::int64_t, std::string> point_of_run;
  std::set<std::string> distinct;
  const pqxx::result rows = tx.Exec(kPointsOfJob, job);
  for (const auto row : rows)
    distinct.insert(point_of_run[row[0].as<std::int64_t>()] = row[1].as<std::string>());
  if (distinct.empty()) throw Invalid("job {} is an A/B run, which has its own verdict", job.value);
  if (distinct.size() > limits::kPointsChecked)
    throw Invalid("a check may have {} points, and job {} has {}", limits::kPointsChecked, job.value,
                  distinct.size());

  std::vector<std::pair<std::string, std::vector<v1::Run>>> points;
  std::map<std::string, std::size_t> places;
  for (v1::Run& run : ListRuns(tx, job)) {
    if (!point_of_run.contains(run.id())) continue;
    const auto [place, is_new] = places.try_emplace(point_of_run.at(run.id()), points.size());
    if (is_new) points.emplace_back().first = place->first;
    points[place->second].second.push_back(std::move(run));
  }
  return points;
}

}  // namespace

std::vector<PointToCheck> ReadPointsToCheck(Database& database, const v1::Job& job,
                                            const v1::CheckJobRequest& request) {
  const JobId before{HasTags(job.annotations().tags(), request.against()) ? job.id() : INT64_MAX};
  v1::JobFilter filter;
  *filter.mutable_tags() = request.against();
  std::vector<PointToCheck> points = Transact(database, [&](Transaction& tx) {
    tx.ReadFromOneSnapshot();
    const JobLists tagged = ListsFor(tx, filter);
    const auto baseline_jobs = [&](const std::string& point, bool with_dirty) {
      JobLists lists = tagged;
      lists.push_back(JobsAtPoint(tx, point, with_dirty));
      return IntersectJobs(lists, before, kBaselineJobs);
    };
    std::vector<PointToCheck> found;
    for (auto& [id, runs] : RunsByPoint(tx, {job.id()})) {
      PointToCheck& point = found.emplace_back(PointToCheck{.runs = std::move(runs)});
      const std::vector<std::int64_t> jobs = baseline_jobs(id, request.against().contains(kDirtyTag));
      point.metrics =
          !request.metric().empty()
              ? std::vector{request.metric()}
              : MetricsToCheck(point.runs, jobs.empty() ? v1::Run() : ExampleRun(tx, id, jobs[0]));
      point.baseline = ReadPointRuns(tx, id, jobs, point.metrics, point.runs[0]);
      if (jobs.empty() && !baseline_jobs(id, /*with_dirty=*/true).empty())
        point.why_no_baseline =
            "its jobs were all from dirty checkouts, which count only with --against dirty=true";
    }
    return found;
  });
  if (std::ranges::any_of(points, [](const PointToCheck& point) { return !point.baseline.empty(); }))
    database.Transact([&](Transaction& tx) { tx.Exec(kNoteBaseline, request); }, Unit::kStatement);
  return points;
}

std::set<std::int64_t> JobsInBaselines(Transaction& tx) {
  std::set<std::int64_t> jobs;
  for (const v1::JobFilter& filter : tx.Query<v1::JobFilter>(kBaselinesInUse)) {
    const std::vector<std::int64_t> tagged = IntersectJobs(ListsFor(tx, filter), {INT64_MAX}, INT32_MAX);
    if (tagged.empty()) continue;
    const std::vector<std::int64_t> newest =
        ReadIds(tx.ExecUnprepared(kNewestAtEachPoint, std::span<const std::int64_t>(tagged), kBaselineJobs,
                                  filter.tags().contains(kDirtyTag) ? 1 : 0));
    jobs.insert(newest.begin(), newest.end());
  }
  return jobs;
}

}  // namespace regatta::store
