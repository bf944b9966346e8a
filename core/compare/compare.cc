#include "core/compare/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/partition.h"
#include "base/suggest.h"
#include "core/compare/align.h"
#include "core/compare/bound.h"
#include "core/compare/conclusion.h"
#include "core/compare/pivot.h"
#include "core/compare/ranking.h"
#include "core/metrics/derived.h"
#include "core/metrics/direction.h"
#include "core/plan/loads.h"
#include "core/prices/price.h"
#include "core/results/loads.h"
#include "core/results/scaling.h"
#include "core/types/limits.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

void Reprice(v1::Run& run, const v1::CompareOptions& options, const PriceList& list) {
  v1::Result& result = *run.mutable_result();
  if (!options.plan().empty() && run.gang() > 0) {
    // A gang's price is a sum over its nodes, and cannot be looked up.
    if (result.price().plan() != ParsePlan(options.plan())) result.clear_price();
  } else if (!options.plan().empty()) {
    result.clear_price();
    if (const v1::Price* price =
            FindPrice(list.prices, run.machine(), PriceFactsOf(run), ParsePlan(options.plan()), list.today)) {
      *result.mutable_price() = *price;
    }
  }
  if (options.prorate() && result.portion().used() > 0) result.mutable_portion()->set_prorated(true);
  DeriveMetrics(result);
}

void CheckNames(std::span<const v1::Run> runs, const v1::CompareOptions& options,
                const std::vector<Bound>& bounds) {
  std::set<std::string> metrics;
  std::set<std::string> machines;
  for (const v1::Run& run : runs) {
    machines.insert(run.machine());
    for (const auto& metric : run.result().metrics()) metrics.insert(metric.first);
  }
  std::vector<std::string> wanted = {options.by()};
  std::ranges::transform(bounds, std::back_inserter(wanted), &Bound::metric);
  if (options.drop_extremes()) wanted.emplace_back("time_to_target");
  for (const std::string& name : wanted) {
    if (name.empty() || metrics.contains(name)) continue;
    const MetricDefinition* definition = FindDefinition(name);
    const bool needs_price = definition != nullptr && definition->cost_rank > 0;
    const bool priced =
        std::ranges::any_of(runs, [](const v1::Run& run) { return run.result().has_price(); });
    throw Invalid("no run has the metric '{}'; {}", name,
                  needs_price && !priced
                      ? "none has a price; after `regatta price set`, --plan on-demand gives them today's"
                      : Suggest(name, {metrics.begin(), metrics.end()}));
  }
  if (!options.baseline().empty() && !machines.contains(options.baseline())) {
    throw Invalid("no result is from the machine '{}'; {}", options.baseline(),
                  Suggest(options.baseline(), {machines.begin(), machines.end()}));
  }
}

void NotePrices(const RowGroup& rows, const v1::CompareOptions& options, const PriceList& list,
                Notes& notes) {
  constexpr int kDaysAPriceIsTrusted = 365;
  std::set<std::string> unpriced;
  bool any_priced = false;
  for (const ComparisonRow& row : rows) {
    const auto& summary = row.summary;
    if (!summary.has_price()) {
      unpriced.insert(summary.machine());
      continue;
    }
    any_priced = true;
    if (const v1::Portion& portion = summary.portion(); portion.used() < portion.total()) {
      notes.insert(fmt::format("A run on {} of the {} {} of {} was charged for {}.", portion.used(),
                               portion.total(), portion.unit(), summary.machine(),
                               portion.prorated() ? "that share" : "the whole machine"));
    }
    if (absl::CivilDay date;
        absl::ParseCivilTime(summary.price().date(), &date) && list.today - date > kDaysAPriceIsTrusted) {
      notes.insert(fmt::format("The {} price of {} dates from {}.", summary.price().plan(),
                               summary.price().subject(), summary.price().date()));
    }
  }
  if (unpriced.empty()) return;
  if (!options.plan().empty()) {
    notes.insert(
        fmt::format("No {} price, so no cost: {}.", ParsePlan(options.plan()), fmt::join(unpriced, ", ")));
  } else if (any_priced) {
    notes.insert(fmt::format("No price when they ran, so no cost: {}. --plan takes today's.",
                             fmt::join(unpriced, ", ")));
  }
}

// A load that missed its latency limits must not be named the fastest or the cheapest. If one repeat of it
// missed them, the others alone would flatter it.
void LeaveOutMissedLimits(std::vector<v1::Run>& runs, Notes& notes) {
  const auto point_of = [](const v1::Run& run) {
    return std::tuple(run.job_id(), run.machine(), run.task().device(), run.task().workload(),
                      FormatParams(run.task().params()));
  };
  std::set<decltype(point_of(runs[0]))> missed;
  std::set<std::string> names;
  for (const v1::Run& run : runs) {
    if (run.result().loads_size() != 1) continue;
    const v1::Load& load = run.result().loads(0);
    if (!load.has_within_limits() || load.within_limits()) continue;
    missed.insert(point_of(run));
    names.insert(fmt::format("{} {}", run.machine(), FormatParams(load.params())));
  }
  const auto has_missed = [&](const v1::Run& run) { return missed.contains(point_of(run)); };
  if (std::ranges::all_of(runs, has_missed)) {
    notes.insert("No load kept its latency limits.");
  } else if (std::erase_if(runs, has_missed) > 0) {
    notes.insert(fmt::format("Left out for missing their latency limits: {}.", fmt::join(names, ", ")));
  }
}

void NoteFixedRates(std::span<const v1::Run> runs, Notes& notes) {
  const auto has_fixed_rate = [](const v1::Run& run) {
    return !run.result().loads().empty() && run.task().params().contains("rate") &&
           !SearchesForRate(run.task());
  };
  if (std::ranges::any_of(runs, has_fixed_rate))
    notes.insert(
        "At a fixed rate, every machine that keeps up has the same throughput. Rank them --by latency_p50, "
        "or use rate=max.");
}

// Each machine's best point among those within the bounds.
RowGroup BestWithin(const RowGroup& workload, const std::vector<Bound>& bounds, const std::string& by,
                    Notes& notes) {
  RowGroup best;
  for (RowGroup& points : Partition(workload, [](const ComparisonRow& each) {
         return std::pair(each.summary.machine(), each.summary.device());
       })) {
    const v1::Comparison::Row any = points[0].summary;
    std::erase_if(points, [&](const ComparisonRow& each) {
      return !std::ranges::all_of(bounds,
                                  [&](const Bound& bound) { return bound.Admits(each.summary.metrics()); });
    });
    if (points.empty()) {
      notes.insert(fmt::format("No {} point of {}{}{} is known to be within the bound.", any.workload(),
                               any.machine(), any.device().empty() ? "" : " ", any.device()));
    } else {
      best.push_back(*std::ranges::min_element(
          points, [&](const ComparisonRow& a, const ComparisonRow& b) { return RanksAhead(a, b, by); }));
    }
  }
  return best;
}

// Rows that may be ranked against each other: those of one workload and, unless the user asks, of one command
// line. The commands of one hyperfine file were run in order to be compared.
std::vector<RowGroup> SplitByWork(const RowGroup& rows, bool across_commands, Notes& notes) {
  const auto command_of = [&](const ComparisonRow& row) {
    if (across_commands) return std::string();
    return row.summary.imported_from() == "hyperfine" ? std::string()
                                                      : Lookup(row.summary.params(), kCommand);
  };
  std::vector<RowGroup> parts;
  for (const RowGroup& workload :
       Partition(rows, [](const ComparisonRow& each) { return each.summary.workload(); })) {
    std::vector<RowGroup> commands = Partition(workload, command_of);
    if (commands.size() > 1)
      notes.insert(
          "Different command lines are not ranked against each other. If they do the same work, add "
          "--across-commands.");
    std::ranges::move(commands, std::back_inserter(parts));
  }
  return parts;
}

std::vector<RowGroup> FormGroups(const RowGroup& rows, const std::vector<Bound>& bounds,
                                 const v1::CompareOptions& options, Notes& notes) {
  const std::string& by = options.by();
  std::vector<RowGroup> groups;
  for (const RowGroup& workload : SplitByWork(rows, options.across_commands(), notes)) {
    std::vector<RowGroup> points = Partition(workload, [&](const ComparisonRow& each) {
      Params point = each.summary.params();
      if (options.across_commands()) point.erase(kCommand);
      return FormatParams(point);
    });
    if (!bounds.empty()) {
      points = {BestWithin(workload, bounds, by.empty() ? SpeedMetric(workload) : by, notes)};
    } else if (points.size() == workload.size()) {
      points = {workload};
    }
    std::ranges::move(points, std::back_inserter(groups));
  }
  std::erase_if(groups, [](const RowGroup& each) { return each.empty(); });
  return groups;
}

}  // namespace

v1::Comparison Compare(std::vector<v1::Run> runs, const v1::CompareOptions& options, const PriceList& list) {
  Notes notes;
  if (std::erase_if(runs, [](const v1::Run& run) { return run.task().has_contest(); }) > 0) {
    if (runs.empty()) throw Invalid("an A/B run has its own verdict, which `regatta show` prints");
    notes.insert("A/B runs are left out.");
  }
  std::erase_if(runs, [](const v1::Run& run) { return run.node() > 0; });
  AddScaling(runs);
  const std::size_t count = runs.size();
  if (std::erase_if(runs, [](const v1::Run& run) { return run.state() != v1::RUN_STATE_SUCCEEDED; }) > 0) {
    notes.insert(fmt::format("Left out for lack of a result: {} of {} runs.", count - runs.size(), count));
  }
  if (runs.empty()) throw Invalid("no run has succeeded, so there is nothing to compare");
  runs = SplitIntoPoints(std::move(runs));
  LeaveOutMissedLimits(runs, notes);
  if (options.by().empty()) NoteFixedRates(runs, notes);
  AlignMetrics(runs, notes);
  for (v1::Run& run : runs) Reprice(run, options, list);
  const std::vector<Bound> bounds(options.bounds().begin(), options.bounds().end());
  CheckNames(runs, options, bounds);
  const RowGroup all_rows = MakeRows(runs, options.drop_extremes(), notes);
  if (all_rows.size() > limits::kRowsRanked) {
    throw Invalid("a comparison may have {} rows, not {}; narrow it with --on or NAME=VALUE",
                  limits::kRowsRanked, all_rows.size());
  }
  NotePrices(all_rows, options, list, notes);

  v1::Comparison comparison;
  for (RowGroup& rows : FormGroups(all_rows, bounds, options, notes)) {
    const std::string by = options.by().empty() ? SpeedMetric(rows) : options.by();
    Rank(rows, by, options.baseline(), notes);
    v1::Comparison::Group& group = *comparison.add_groups();
    group.set_by(by);
    if (const v1::Metric* best = rows[0].Find(by)) group.set_better(ToText(DirectionOf(by, *best)));
    Conclude(rows, group);
    group.set_number(comparison.groups_size());
    if (group.lead() == "untested" && rows[0].summary.imported_from().empty()) {
      notes.insert(
          "An interval from one run describes only that run. Use --repeat, or `regatta ab`, before trusting "
          "a small gap.");
    }
    for (ComparisonRow& row : rows) {
      if (!row.summary.imported_from().empty())
        notes.insert("Imported rows were not measured by this server.");
      row.summary.set_group(group.number());
      *comparison.add_rows() = std::move(row.summary);
    }
  }
  comparison.set_by(comparison.groups().empty() ? options.by() : comparison.groups(0).by());
  AddPivots(comparison);
  comparison.mutable_notes()->Assign(notes.begin(), notes.end());
  return comparison;
}

}  // namespace regatta
