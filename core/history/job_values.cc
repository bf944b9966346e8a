#include "core/history/job_values.h"

#include <algorithm>
#include <set>

#include "base/robust_statistics.h"
#include "core/metrics/definitions.h"
#include "core/metrics/direction.h"
#include "core/metrics/values.h"
#include "core/plan/stopping.h"
#include "core/results/loads.h"
#include "core/types/params.h"
#include "core/watch/series_values.h"

namespace regatta {
namespace {

struct RepeatValue {
  const v1::Run* run;
  double value;
};

JobValue SummarizeRepeats(std::vector<RepeatValue> repeats, const std::string& metric) {
  const auto is_disturbed = [](const RepeatValue& each) { return IsDisturbed(each.run); };
  JobValue job{.job = repeats[0].run->job_id(),
               .disturbed = std::ranges::all_of(repeats, is_disturbed),
               .timing = TimingFor(metric, repeats.back().run->result())};
  if (!job.disturbed) std::erase_if(repeats, is_disturbed);
  std::set<std::string> flags;
  for (const RepeatValue& each : repeats) {
    job.repeats.push_back(each.value);
    for (const v1::Flag& flag : each.run->result().flags()) flags.insert(flag.name());
  }
  job.flags.assign(flags.begin(), flags.end());
  job.median = Median(job.repeats);
  return job;
}

}  // namespace

v1::MeasuredPoint PointOf(const v1::Run& run) {
  v1::MeasuredPoint point;
  point.set_machine(run.machine());
  point.set_device(run.task().device());
  point.set_workload(run.task().workload());
  *point.mutable_params() = PointParams(run.task());
  return point;
}

std::map<std::string, RunsOfPoint> SplitByLoad(std::vector<v1::Run> runs) {
  std::map<std::string, RunsOfPoint> points;
  for (v1::Run& run : SplitIntoPoints(std::move(runs))) {
    RunsOfPoint& point = points[FormatParams(run.task().params())];
    if (point.runs.empty()) point.point = PointOf(run);
    point.runs.push_back(std::move(run));
  }
  return points;
}

std::vector<std::string> GatedMetrics(const v1::Run& run) {
  std::vector<std::string> names = WatchedMetrics(run);
  std::erase_if(names, [&](const std::string& name) {
    const v1::Metric& metric = run.result().metrics().at(name);
    const MetricDefinition* definition = FindDefinition(name);
    const bool is_speed =
        definition != nullptr && (definition->speed_rank > 0 || definition->unit.ends_with("/s"));
    const bool is_users = !metric.better().empty() || std::ranges::count(run.task().command().metrics(), name,
                                                                         &v1::MetricPattern::name) > 0;
    return !(is_speed || is_users) || DirectionOf(name, metric) == Better::kNeither;
  });
  if (names.size() > 1) std::erase(names, "total_time");
  return names;
}

MetricValues ValuesByJob(std::span<const v1::Run> runs, const std::string& metric, const MetricValues* like) {
  MetricValues values;
  if (like != nullptr) {
    values = {.unit = like->unit, .better = like->better};
  } else {
    std::int64_t newest = INT64_MIN;
    for (const v1::Run& run : runs) {
      if (run.job_id() < newest || !run.result().metrics().contains(metric)) continue;
      newest = run.job_id();
      const v1::Metric& found = run.result().metrics().at(metric);
      values = {.unit = found.unit(), .better = DirectionOf(metric, found)};
    }
  }
  std::map<std::int64_t, std::vector<RepeatValue>> by_job;
  for (const v1::Run& run : runs) {
    if (const std::optional<v1::Metric> found = MetricIn(run.result().metrics(), metric, values.unit))
      by_job[run.job_id()].push_back({.run = &run, .value = found->value()});
  }
  for (auto& entry : by_job) values.jobs.push_back(SummarizeRepeats(std::move(entry.second), metric));
  return values;
}

std::vector<MetricValues> ValuesByUnit(std::vector<v1::Run> runs, const std::string& metric) {
  std::vector<MetricValues> by_unit;
  while (true) {
    MetricValues values = ValuesByJob(runs, metric);
    if (values.jobs.empty()) return by_unit;
    std::erase_if(runs, [&](const v1::Run& run) {
      return MetricIn(run.result().metrics(), metric, values.unit).has_value();
    });
    by_unit.push_back(std::move(values));
  }
}

}  // namespace regatta
