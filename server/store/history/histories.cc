#include "server/store/history/histories.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/suggest.h"
#include "core/history/job_values.h"
#include "core/types/params.h"
#include "server/store/database/transaction.h"
#include "server/store/history/point_runs.h"

namespace regatta::store {
namespace {

// The most recently measured first. A run with several loads has them all in one parameter.
constexpr std::string_view kMatchingPoints = R"(
  SELECT id FROM (
    SELECT id, device, params, coalesce((SELECT name FROM agents WHERE id = agent_id), imported_name) AS machine
    FROM points
    WHERE workload = left(lower($1::jsonb->>'workload'), 200) AND ($2 = 0 OR agent_id = ANY ($3::uuid[])) AND NOT EXISTS (
      SELECT FROM jsonb_each_text($1::jsonb->'params'),
                  lower(coalesce(CASE key WHEN 'device' THEN device ELSE params->>key END, '')) stored
      WHERE key <> 'until' AND lower(value) <> ALL (stored || string_to_array(stored, ',')))) point
  WHERE lower($1::jsonb->>'machine') IN ('', lower(machine))
  ORDER BY (SELECT max(job_id) FROM point_runs WHERE point_id = id) DESC NULLS LAST, machine, device, params)";

constexpr std::string_view kEntriesOfJobs = R"(
  SELECT jsonb_build_object('job_id', id, 'time', submitted_at, 'job_name', job_name, 'tags', tags)
  FROM jobs WHERE id = ANY ($1::bigint[]))";

// A finding is confirmed by a tick or by the reruns after it. Either way, this gives the tick's job.
constexpr std::string_view kFindingsAtPoint = R"(
  SELECT finding_id, (SELECT job_id FROM point_runs
                      WHERE point_id = $1 AND job_id <= run.job_id AND (SELECT schedule FROM jobs WHERE id = job_id) = series.schedule
                      ORDER BY job_id DESC LIMIT 1)
  FROM points JOIN series USING (agent_id) JOIN changes ON series_id = series.id,
       LATERAL (SELECT job_id, point_id(runs) FROM runs WHERE id = after_run_id OFFSET 0) run
  WHERE points.id = $1 AND metric = $2 AND point_id = $1)";

bool HasParams(const v1::MeasuredPoint& point, const Params& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& param) {
    return param.first == "device" ||
           absl::EqualsIgnoreCase(Lookup(point.params(), param.first), param.second);
  });
}

// Reads the series of one stored point after another.
class HistoryReader {
 public:
  HistoryReader(Transaction& tx, const v1::GetHistoryRequest& request) : tx_(tx), request_(request) {
    v1::JobFilter filter;
    *filter.mutable_tags() = request.tags();
    if (request.has_since()) *filter.mutable_since() = request.since();
    filters_ = ListsFor(tx, filter);
  }

  bool AnyJobPassesFilters() const { return !IntersectJobs(filters_, {INT64_MAX}, 1).empty(); }

  std::vector<std::int64_t> JobsAt(const std::string& point) {
    JobLists lists = filters_;
    lists.push_back(JobsAtPoint(tx_, point, /*with_dirty=*/true));
    return IntersectJobs(lists, {INT64_MAX}, request_.limit());
  }

  void AddSeries(const std::string& point, const std::vector<std::int64_t>& jobs,
                 v1::GetHistoryResponse& response) {
    const v1::Run example = ExampleRun(tx_, point, jobs[0]);
    for (const auto& metric : example.result().metrics()) metrics_seen_.insert(metric.first);
    const std::vector<std::string> gated = GatedMetrics(example);
    const std::string metric = request_.metric().empty() && !gated.empty() ? gated[0] : request_.metric();
    ReadEntries(jobs);
    for (auto& [params, load] : SplitByLoad(ReadPointRuns(tx_, point, jobs, {metric}, example))) {
      if (!HasParams(load.point, request_.params())) continue;
      for (const MetricValues& values : ValuesByUnit(std::move(load.runs), metric)) {
        v1::MetricHistory& series = *response.add_series();
        *series.mutable_point() = load.point;
        series.set_metric(metric);
        series.set_unit(values.unit);
        series.set_better(ToText(values.better));
        for (const JobValue& job : values.jobs) AddEntry(job, series);
        MarkFindings(point, series);
        // An imported job may be older than its id says.
        std::ranges::stable_sort(*series.mutable_entries(), {}, [](const v1::MetricHistory::Entry& entry) {
          return entry.time().seconds();
        });
      }
    }
  }

  const std::set<std::string>& metrics_seen() const { return metrics_seen_; }

 private:
  void ReadEntries(std::vector<std::int64_t> jobs) {
    std::erase_if(jobs, [&](std::int64_t job) { return entries_.contains(job); });
    if (jobs.empty()) return;
    for (auto& entry :
         tx_.Query<v1::MetricHistory::Entry>(kEntriesOfJobs, std::span<const std::int64_t>(jobs)))
      entries_[entry.job_id()] = std::move(entry);
  }

  void AddEntry(const JobValue& job, v1::MetricHistory& series) {
    v1::MetricHistory::Entry& entry = *series.add_entries() = entries_[job.job];
    entry.set_value(job.median);
    entry.mutable_repeats()->Assign(job.repeats.begin(), job.repeats.end());
    entry.mutable_flags()->Assign(job.flags.begin(), job.flags.end());
    entry.set_timing(job.timing);
  }

  void MarkFindings(const std::string& point, v1::MetricHistory& series) {
    const pqxx::result rows = tx_.Exec(kFindingsAtPoint, point, series.metric());
    for (const auto row : rows) {
      for (v1::MetricHistory::Entry& entry : *series.mutable_entries()) {
        if (entry.job_id() == row[1].as<std::int64_t>(0)) entry.add_findings(row[0].as<std::int64_t>());
      }
    }
  }

  Transaction& tx_;
  const v1::GetHistoryRequest& request_;
  JobLists filters_;
  std::map<std::int64_t, v1::MetricHistory::Entry> entries_;  // Without their values.
  std::set<std::string> metrics_seen_;
};

Error WhyNoHistory(Transaction& tx, const v1::GetHistoryRequest& request, bool has_points,
                   const std::set<std::string>& metrics) {
  const std::string& workload = request.workload();
  if (tx.Exec("SELECT FROM points WHERE workload = left(lower($1), 200) LIMIT 1", workload).empty())
    return NotFound("there is no result of the workload '{}'; `regatta jobs` lists what has run", workload);
  if (!has_points) return NotFound("no result of {} has those parameters on those machines", workload);
  if (metrics.empty())
    return NotFound("no job with such a result of {} has those tags in that time", workload);
  if (request.metric().empty())
    return NotFound("name a metric of {} with --metric; {}", workload,
                    Suggest("", {metrics.begin(), metrics.end()}));
  return NotFound("those results have no metric '{}'; {}", request.metric(),
                  Suggest(request.metric(), {metrics.begin(), metrics.end()}));
}

}  // namespace

v1::GetHistoryResponse GetHistory(Database& database, const v1::GetHistoryRequest& request,
                                  const std::optional<std::vector<AgentId>>& agents) {
  return Transact(database, [&](Transaction& tx) {
    tx.ReadFromOneSnapshot();
    HistoryReader reader(tx, request);
    const pqxx::result points =
        tx.Exec(kMatchingPoints, request, agents ? 1 : 0, agents.value_or(std::vector<AgentId>()));
    v1::GetHistoryResponse response;
    const bool may_have_jobs = reader.AnyJobPassesFilters();
    for (int i = 0; may_have_jobs && i < points.size() && !response.more(); ++i) {
      const auto point = points[i][0].as<std::string>();
      const std::vector<std::int64_t> jobs = reader.JobsAt(point);
      if (jobs.empty()) continue;
      response.set_more(response.series_size() >= request.max_series());
      if (!response.more()) reader.AddSeries(point, jobs, response);
    }
    if (response.series().empty()) throw WhyNoHistory(tx, request, !points.empty(), reader.metrics_seen());
    return response;
  });
}

}  // namespace regatta::store
