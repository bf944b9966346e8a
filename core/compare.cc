#include "core/compare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/partition.h"
#include "core/stopping.h"
#include "core/suggest.h"
#include "core/summary.h"

namespace regatta {
namespace {

using Row = v1::Comparison::Row;
using Repeats = std::vector<const v1::Run*>;
using Group = std::vector<Repeats>;

// Runs with the same point did the same work.
auto PointOf(const v1::Run& run) {
  const v1::Task& task = run.task();
  return std::tuple(task.workload(),
                    std::map<std::string, std::string>(task.params().begin(), task.params().end()),
                    FormatTarget(task.stopping().until()));
}

std::vector<Group> FormGroups(const Repeats& succeeded) {
  const Group rows = Partition(succeeded, [](const v1::Run* run) {
    return std::tuple(run->job_id(), run->machine(), run->task().device(), PointOf(*run));
  });
  std::vector<Group> groups;
  for (const Group& workload :
       Partition(rows, [](const Repeats& row) { return row[0]->task().workload(); })) {
    std::vector<Group> points = Partition(workload, [](const Repeats& row) { return PointOf(*row[0]); });
    if (points.size() == workload.size()) points = {workload};
    groups.insert(groups.end(), points.begin(), points.end());
  }
  return groups;
}

Row MakeRow(const Repeats& repeats) {
  const v1::Run& first = *repeats[0];
  Row row;
  row.set_job_id(first.job_id());
  row.set_machine(first.machine());
  row.set_device(first.task().device());
  row.set_workload(first.task().workload());
  *row.mutable_params() = first.task().params();
  row.set_repeats(static_cast<int>(repeats.size()));

  std::map<std::string, std::vector<double>> values;
  std::set<std::string> flags;
  for (const v1::Run* run : repeats) {
    for (const auto& [name, metric] : run->result().metrics()) values[name].push_back(metric.value());
    for (const v1::Flag& flag : run->result().flags()) flags.insert(flag.name());
  }
  row.mutable_flags()->Assign(flags.begin(), flags.end());
  for (const auto& [name, metric] : first.result().metrics()) {
    // A mean of only the repeats that reached a target would flatter the machine.
    if (values[name].size() < repeats.size()) continue;
    v1::Metric& mean = (*row.mutable_metrics())[name] = metric;
    if (repeats.size() > 1) mean = ToMetric(EstimateMean(values[name]), metric.unit());
    mean.set_projected_for(metric.projected_for());
  }
  return row;
}

// Larger is better. Zero if the row cannot be ranked.
double Merit(const Row& row, const std::string& by) {
  const auto metric = row.metrics().find(by);
  if (metric == row.metrics().end() || metric->second.value() <= 0) return 0;
  const std::string& unit = metric->second.unit();
  const bool lower_is_better =
      unit == "s" || unit == "bytes" || by.ends_with("loss") || by.ends_with("_to_target");
  return lower_is_better ? 1 / metric->second.value() : metric->second.value();
}

void Rank(std::vector<Row>& rows, const std::string& by, const std::string& baseline) {
  std::ranges::stable_sort(rows, std::greater(), [&](const Row& row) { return Merit(row, by); });
  const auto base = std::ranges::find_if(rows | std::views::reverse, [&](const Row& row) {
    return Merit(row, by) > 0 && (baseline.empty() || row.machine() == baseline);
  });
  if (base == rows.rend()) return;
  for (Row& row : rows) {
    if (Merit(row, by) == 0 || row.metrics().at(by).unit() != base->metrics().at(by).unit()) continue;
    (*row.mutable_metrics())["speedup"] = ToMetric({.value = Merit(row, by) / Merit(*base, by)}, "x");
  }
}

// The software stack can hide the hardware, so a ranking says where it differs.
void NoteMismatches(const Group& group, std::set<std::string>& notes) {
  constexpr std::array kSettings = {"runtime", "math_library", "tf32", "data", "weights"};
  for (const char* setting : kSettings) {
    std::set<std::string> values;
    for (const Repeats& repeats : group) {
      for (const v1::Run* run : repeats) {
        const auto& environment = run->result().environment();
        if (environment.contains(setting)) values.insert(environment.at(setting));
      }
    }
    if (values.size() > 1) {
      notes.insert(fmt::format("The {} rows differ in {}: {}.", group[0][0]->task().workload(), setting,
                               fmt::join(values, "; ")));
    }
  }
}

void CheckOptions(const Repeats& succeeded, const std::string& by, const std::string& baseline) {
  std::set<std::string> metrics;
  std::set<std::string> machines;
  for (const v1::Run* run : succeeded) {
    machines.insert(run->machine());
    for (const auto& metric : run->result().metrics()) metrics.insert(metric.first);
  }
  if (!metrics.contains(by)) {
    throw Invalid("no run has the metric '{}'; {}", by, Suggest(by, {metrics.begin(), metrics.end()}));
  }
  if (!baseline.empty() && !machines.contains(baseline)) {
    throw Invalid("no result is from the machine '{}'; {}", baseline,
                  Suggest(baseline, {machines.begin(), machines.end()}));
  }
}

}  // namespace

v1::Comparison Compare(std::span<const v1::Run> runs, const CompareOptions& options) {
  Repeats succeeded;
  for (const v1::Run& run : runs) {
    if (run.state() == v1::RUN_STATE_SUCCEEDED) succeeded.push_back(&run);
  }
  if (succeeded.empty()) throw Invalid("no run has succeeded, so there is nothing to compare");
  v1::Comparison comparison;
  comparison.set_by(options.by.empty() ? "throughput" : options.by);
  CheckOptions(succeeded, comparison.by(), options.baseline);

  std::set<std::string> notes;
  for (int number = 1; const Group& group : FormGroups(succeeded)) {
    std::vector<Row> rows;
    std::ranges::transform(group, std::back_inserter(rows), MakeRow);
    Rank(rows, comparison.by(), options.baseline);
    for (Row& row : rows) {
      if (row.repeats() == 1 && rows.size() > 1) {
        notes.insert(
            "An interval from one run describes only that run. Use --repeat before trusting a small gap.");
      }
      row.set_group(number);
      *comparison.add_rows() = std::move(row);
    }
    NoteMismatches(group, notes);
    ++number;
  }
  if (succeeded.size() < runs.size()) {
    notes.insert(fmt::format("Left out for lack of a result: {} of {} runs.", runs.size() - succeeded.size(),
                             runs.size()));
  }
  comparison.mutable_notes()->Assign(notes.begin(), notes.end());
  return comparison;
}

}  // namespace regatta
