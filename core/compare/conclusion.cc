#include "core/compare/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/compare/ranking.h"
#include "core/compare/significance.h"
#include "core/metrics/definitions.h"
#include "core/metrics/direction.h"
#include "core/metrics/quantity.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

std::string Figure(const ComparisonRow& row, const std::string& metric) {
  return FormatQuantity(row.Find(metric)->value(), row.Find(metric)->unit());
}

std::vector<double> ValuesOfRepeats(const ComparisonRow& row, const std::string& by) {
  std::vector<double> values;
  for (const v1::Run* run : row.runs) {
    // Another tool's repetitions may have run in one process, so they are not independent.
    const bool fresh = run->imported_from().empty() || run->imported_from() == "regatta";
    const double value = run->result().metrics().at(by).value();
    if (fresh && value > 0) values.push_back(value);
  }
  return values;
}

const char* Lead(const ComparisonRow& first, const ComparisonRow& second, const std::string& by) {
  const std::vector<double> a = ValuesOfRepeats(first, by);
  const std::vector<double> b = ValuesOfRepeats(second, by);
  if (a.size() < 2 || b.size() < 2) return "untested";
  return ClearlyDiffer(a, b) ? "clear" : "unclear";
}

// Whether the first may be called better than the second. Without repeats, the gap must be more than a
// machine drifts between two runs, and the runs' own intervals must not overlap.
bool IsBeyondNoise(const ComparisonRow& first, const ComparisonRow& second, const std::string& by) {
  if (const std::string_view lead = Lead(first, second, by); lead != "untested") return lead == "clear";
  const auto margin = [&](const ComparisonRow& row) {
    const v1::Metric& metric = *row.Find(by);
    return metric.has_high() ? metric.high() - metric.value() : 0;
  };
  return TimesBetter(first, second, by) > 1 + kDrift &&
         std::abs(first.Find(by)->value() - second.Find(by)->value()) > margin(first) + margin(second);
}

std::string Tie(const ComparisonRow& first, const ComparisonRow& second, const RowGroup& rows,
                const std::string& by) {
  if (TimesBetter(first, second, by) < 1.005)
    return fmt::format("{} and {} are too close to call in {}: they are level.", NameOf(first, rows),
                       NameOf(second, rows), by);
  return fmt::format("{} and {} are too close to call in {}: the {} between them may be noise.",
                     NameOf(first, rows), NameOf(second, rows), by,
                     FormatQuantity(TimesBetter(first, second, by), "x"));
}

void ConcludeLead(const RowGroup& ranked, v1::Comparison::Group& group) {
  const std::string& by = group.by();
  const std::string best = NameOf(ranked[0], ranked);
  if (ranked.size() < 2 || ranked[1].Find(by) == nullptr) {
    group.add_conclusions(
        fmt::format("{} has {} in {}, and nothing to be ranked against.", best, Figure(ranked[0], by), by));
    return;
  }
  if (DirectionOf(by, *ranked[0].Find(by)) == Better::kNeither) {
    group.add_conclusions(fmt::format(
        "Neither a higher nor a lower {} is better, so no row leads. The highest is listed first.", by));
    return;
  }
  const std::string next = NameOf(ranked[1], ranked);
  if (!AreComparable(ranked[0], ranked[1], by)) {
    group.add_conclusions(fmt::format("{} has {} and {} has {}, and a ratio of the two would mislead.", best,
                                      Figure(ranked[0], by), next, Figure(ranked[1], by)));
    return;
  }
  group.set_lead(Lead(ranked[0], ranked[1], by));
  const std::string gap = FormatQuantity(TimesBetter(ranked[0], ranked[1], by), "x");
  if (!IsBeyondNoise(ranked[0], ranked[1], by)) {
    group.add_conclusions(Tie(ranked[0], ranked[1], ranked, by));
  } else {
    group.add_conclusions(fmt::format("{} {} in {} with {}, {} ahead of {}.", best,
                                      group.lead() == "clear" ? "clearly leads" : "leads", by,
                                      Figure(ranked[0], by), gap, next));
  }
}

// The rows that have a metric, the best first.
std::vector<const ComparisonRow*> Best(const RowGroup& rows, const std::string& metric) {
  std::vector<const ComparisonRow*> best;
  for (const ComparisonRow& row : rows) {
    if (row.Find(metric) != nullptr) best.push_back(&row);
  }
  std::ranges::stable_sort(
      best, [&](const ComparisonRow* a, const ComparisonRow* b) { return RanksAhead(*a, *b, metric); });
  return best;
}

void ConcludeCost(const RowGroup& rows, v1::Comparison::Group& group) {
  for (const MetricDefinition* cost : CostMetrics()) {
    const std::string metric(cost->name);
    const std::vector<const ComparisonRow*> best = Best(rows, metric);
    if (best.size() < 2 || !AreComparable(*best[0], *best[1], metric)) continue;
    if (!IsBeyondNoise(*best[0], *best[1], metric)) {
      if (metric != group.by()) group.add_conclusions(Tie(*best[0], *best[1], rows, metric));
      return;
    }
    const double times_better = TimesBetter(*best[0], *best[1], metric);
    group.add_conclusions(fmt::format(
        "{} is cheapest, with a {} of {}: {:.1f}% cheaper than {}, or {:.0f}% more work per dollar.",
        NameOf(*best[0], rows), metric, Figure(*best[0], metric), 100 * (1 - (1 / times_better)),
        NameOf(*best[1], rows), 100 * (times_better - 1)));
    return;
  }
}

void ConcludeEnergy(const RowGroup& rows, v1::Comparison::Group& group) {
  const std::string metric = "work_per_joule";
  const std::vector<const ComparisonRow*> best = Best(rows, metric);
  if (best.size() < 2 || group.by() == metric || !AreComparable(*best[0], *best[1], metric)) return;
  group.add_conclusions(
      IsBeyondNoise(*best[0], *best[1], metric)
          ? fmt::format("{} is most frugal, with {}.", NameOf(*best[0], rows), Figure(*best[0], metric))
          : Tie(*best[0], *best[1], rows, metric));
}

}  // namespace

void Conclude(const RowGroup& ranked, v1::Comparison::Group& group) {
  const std::string& by = group.by();
  if (ranked[0].Find(by) != nullptr) ConcludeLead(ranked, group);
  ConcludeCost(ranked, group);
  ConcludeEnergy(ranked, group);
}

}  // namespace regatta
