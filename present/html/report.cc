#include "present/html/report.h"

#include <fmt/ranges.h>

#include <set>

#include "present/json/json_parts.h"

namespace regatta {

void KeepRunsOfReport(std::vector<v1::Run>& runs, const v1::CompareRequest& request,
                      const v1::Comparison& comparison) {
  std::set<std::int64_t> ranked;
  std::set<std::pair<std::string, std::string>> curves;
  for (const v1::Comparison::Row& row : comparison.rows()) {
    curves.emplace(row.machine(), row.workload());
    ranked.insert(row.run_ids().begin(), row.run_ids().end());
  }
  const bool of_jobs = request.workload().empty();
  std::erase_if(runs, [&](const v1::Run& run) {
    const bool is_on_a_curve =
        !run.result().loads().empty() && (of_jobs || curves.contains({run.machine(), run.task().workload()}));
    return !ranked.contains(run.id()) && !is_on_a_curve && (run.has_result() || !of_jobs);
  });
}

RawData ReadCurves(std::span<const v1::Run> runs, std::size_t most_runs,
                   const std::function<v1::Telemetry(RunId)>& read) {
  RawData raw_data;
  for (const v1::Run& run : runs) {
    if (!run.has_result() || run.repeat() > 1 || raw_data.telemetry.size() == most_runs) continue;
    v1::Telemetry& telemetry = raw_data.telemetry[{run.id()}] = read({run.id()});
    // The cores get a chart for each run, so only a short report has them.
    if (runs.size() > 4)
      google::protobuf::erase_if(*telemetry.mutable_series(),
                                 [](const auto& each) { return each.device().starts_with("core:"); });
  }
  return raw_data;
}

std::string ReportTitle(const v1::CompareRequest& request) {
  if (!request.workload().empty()) return "The latest results of " + request.workload();
  return fmt::format("Job{} {}", request.job_ids_size() > 1 ? "s" : "", fmt::join(request.job_ids(), ", "));
}

void AddReport(PageData& data, const v1::Comparison& comparison, std::span<const v1::Run> runs,
               const RawData& raw_data) {
  const auto speed_and_cost = [](const MetricDefinition* cost) {
    return Json::array({cost->cost_of, cost->name});
  };
  data.AddJson("figures", Dump(MetricsIn(kInReport)));
  data.AddJson("costs", Dump(Array(CostMetrics(), speed_and_cost)));
  data.AddJson("comparison", ComparisonJson(comparison));
  data.AddJson("runs", RunsJson(runs, raw_data));
}

}  // namespace regatta
