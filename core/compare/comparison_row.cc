#include "core/compare/comparison_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/partition.h"
#include "core/metrics/summary.h"
#include "core/metrics/values.h"
#include "core/plan/stopping.h"
#include "core/types/params.h"

namespace regatta {
namespace {

using Repeats = std::vector<const v1::Run*>;

double TimeToTarget(const v1::Run* run) {
  return ValueOf(run->result().metrics(), "time_to_target").value_or(INFINITY);
}

void DropExtremes(Repeats& repeats, Notes& notes) {
  std::ranges::stable_sort(repeats, {}, TimeToTarget);
  if (std::isinf(TimeToTarget(repeats.front()))) return;
  if (repeats.size() < 3) {
    notes.insert(
        fmt::format("{} has fewer than the three repeats that MLPerf's scoring needs, so all of them count.",
                    repeats[0]->machine()));
    return;
  }
  repeats = {repeats.begin() + 1, repeats.end() - 1};
}

// A mean of only the repeats that reached a target would flatter the machine, so all must have the metric.
void AddMean(const std::string& name, const Repeats& repeats, v1::Comparison::Row& row) {
  const v1::Metric& first = repeats[0]->result().metrics().at(name);
  // A rank identifies a device, so a mean of ranks is meaningless.
  if (first.unit() == "rank" && repeats.size() > 1) return;
  std::vector<double> values;
  for (const v1::Run* run : repeats) {
    const auto metric = run->result().metrics().find(name);
    if (metric == run->result().metrics().end() || metric->second.unit() != first.unit()) return;
    values.push_back(metric->second.value());
  }
  v1::Metric& mean = (*row.mutable_metrics())[name];
  mean = repeats.size() > 1 ? ToMetric(EstimateMean(values), first.unit()) : first;
  mean.set_projected_for(first.projected_for());
  mean.set_better(first.better());
}

ComparisonRow MakeRow(const Repeats& repeats) {
  const v1::Run& first = *repeats[0];
  v1::Comparison::Row row;
  row.set_job_id(first.job_id());
  row.set_machine(first.machine());
  row.set_device(first.task().device());
  row.set_workload(first.task().workload());
  row.set_imported_from(first.imported_from());
  *row.mutable_params() = PointParams(first.task());
  row.set_repeats(static_cast<int>(repeats.size()));
  if (first.result().has_price()) *row.mutable_price() = first.result().price();
  if (first.result().has_portion()) *row.mutable_portion() = first.result().portion();

  std::set<std::string> flags;
  for (const v1::Run* run : repeats) {
    row.add_run_ids(run->id());
    for (const v1::Flag& flag : run->result().flags()) flags.insert(flag.name());
  }
  row.mutable_flags()->Assign(flags.begin(), flags.end());
  for (const auto& metric : first.result().metrics()) AddMean(metric.first, repeats, row);
  return {.summary = std::move(row), .runs = repeats};
}

}  // namespace

const v1::Metric* ComparisonRow::Find(const std::string& name) const {
  const auto metric = summary.metrics().find(name);
  return metric == summary.metrics().end() ? nullptr : &metric->second;
}

RowGroup MakeRows(std::span<const v1::Run> succeeded, bool drop_extremes, Notes& notes) {
  Repeats runs;
  for (const v1::Run& run : succeeded) runs.push_back(&run);
  const auto identity = [&](const v1::Run* run) {
    return std::tuple(
        drop_extremes ? 0 : run->job_id(), run->machine(), run->task().device(), run->task().workload(),
        FormatParams(PointParams(run->task())), Lookup(run->result().environment(), "tf32"),
        Lookup(run->result().environment(), "timing"), run->imported_from(), run->task().upload());
  };
  RowGroup rows;
  for (Repeats& repeats : Partition(runs, identity)) {
    if (drop_extremes) DropExtremes(repeats, notes);
    rows.push_back(MakeRow(repeats));
  }
  return rows;
}

std::string NameOf(const ComparisonRow& row, const RowGroup& rows) {
  const v1::Comparison::Row& summary = row.summary;
  bool needs_device = false;
  bool needs_job = false;
  Params own;
  for (const ComparisonRow& other : rows) {
    if (&other == &row || other.summary.machine() != summary.machine()) continue;
    needs_device |= other.summary.device() != summary.device();
    needs_job |= other.summary.device() == summary.device() &&
                 FormatParams(other.summary.params()) == FormatParams(summary.params());
    for (const auto& [name, value] : summary.params()) {
      if (Lookup(other.summary.params(), name) != value) own[name] = value;
    }
  }
  std::string name = summary.machine();
  if (needs_device) name += " " + summary.device();
  if (!own.empty()) name += " " + FormatParams(own);
  return needs_job ? fmt::format("{} (job {})", name, summary.job_id()) : name;
}

}  // namespace regatta
