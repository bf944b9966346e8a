#include "core/compare/ranking.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "core/metrics/derived.h"
#include "core/metrics/direction.h"
#include "core/metrics/summary.h"
#include "core/metrics/values.h"
#include "core/types/params.h"

namespace regatta {
namespace {

// These settings can matter as much as the hardware, so a ranking says where they differ.
constexpr std::array kSettings = {"dtype",   "quant",        "tf32",         "mode",   "data",   "weights",
                                  "runtime", "math_library", "energy_scope", "timing", "origin", "upload"};

// What was in effect, or else what was asked for.
std::string SettingOf(const v1::Run& run, const std::string& name) {
  if (name == "origin")
    return run.imported_from().empty() ? "measured here" : "imported from " + run.imported_from();
  const std::string effective = Lookup(run.result().environment(), name);
  // Timing is not compared for imported results, where it is unknown, nor on a CPU, where it makes no
  // difference.
  if (name == "timing" && effective.empty()) {
    const bool is_ours = run.imported_from().empty() || run.imported_from() == "regatta";
    return is_ours && run.task().device() != "cpu" ? "single steps" : "";
  }
  return effective.empty() ? Lookup(run.task().params(), name) : effective;
}

bool Differ(const ComparisonRow& a, const ComparisonRow& b, const std::string& setting) {
  const std::string first = SettingOf(*a.runs[0], setting);
  const std::string second = SettingOf(*b.runs[0], setting);
  return !first.empty() && !second.empty() && first != second;
}

void NoteMismatches(const RowGroup& rows, const std::string& by, Notes& notes) {
  std::map<std::string, std::set<std::string>> values;
  for (const ComparisonRow& row : rows) {
    if (const v1::Metric* metric = row.Find(by)) {
      values["unit"].insert(metric->unit());
      values["which way is better"].insert(metric->better());
    }
    for (const v1::Run* run : row.runs) {
      for (const char* setting : kSettings) values[setting].insert(SettingOf(*run, setting));
    }
  }
  for (auto& [setting, found] : values) {
    found.erase("");
    if (found.size() < 2) continue;
    notes.insert(fmt::format("The {} rows differ in {}: {}.", rows[0].summary.workload(), setting,
                             fmt::join(found, "; ")));
  }
}

void NoteAssumedDirection(const RowGroup& rows, const std::string& by, Notes& notes) {
  for (const ComparisonRow& row : rows) {
    const v1::Metric* metric = row.Find(by);
    if (metric == nullptr || KnownDirection(by, *metric)) continue;
    notes.insert(
        fmt::format("Assumed that {0} {1} is better. To state its direction, use --metric "
                    "'{1}:UNIT:higher=…' or '{1}:UNIT:lower=…', or give it \"better\" in its event.",
                    ToText(DirectionOf(by, *metric)), by));
  }
}

// Larger is better.
double Score(const ComparisonRow& row, const std::string& by) {
  const v1::Metric& metric = *row.Find(by);
  return DirectionOf(by, metric) == Better::kLower ? 1 / metric.value() : metric.value();
}

bool HasScore(const ComparisonRow& row, const std::string& by) {
  return row.Find(by) != nullptr && row.Find(by)->value() > 0 &&
         DirectionOf(by, *row.Find(by)) != Better::kNeither;
}

void MarkFrontier(RowGroup& rows) {
  // A language model's cost is that of whole requests, with their prefill.
  const bool generates = std::ranges::all_of(
      rows, [](const ComparisonRow& row) { return row.Find("token_throughput") != nullptr; });
  const std::string speed = generates ? "token_throughput" : SpeedMetric(rows);
  std::vector<std::optional<double>> costs;
  costs.reserve(rows.size());
  for (const ComparisonRow& row : rows) costs.push_back(CostOfWork(row, speed));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto beats = [&](std::size_t rival) {
      if (!costs[rival] || costs[rival] > costs[i] || !AreComparable(rows[rival], rows[i], speed))
        return false;
      const double times_better = TimesBetter(rows[rival], rows[i], speed);
      return times_better > 1 || (times_better == 1 && costs[rival] < costs[i]);
    };
    rows[i].summary.set_frontier(costs[i] &&
                                 std::ranges::none_of(std::views::iota(std::size_t{0}, rows.size()), beats));
  }
}

}  // namespace

std::string SpeedMetric(const RowGroup& rows) {
  const std::string name = SpeedMetric([&](const std::string& metric) {
    return std::ranges::any_of(rows, [&](const ComparisonRow& each) { return each.Find(metric) != nullptr; });
  });
  return name.empty() ? "throughput" : name;
}

void Rank(RowGroup& rows, const std::string& by, const std::string& baseline, Notes& notes) {
  std::ranges::stable_sort(
      rows, [&](const ComparisonRow& a, const ComparisonRow& b) { return RanksAhead(a, b, by); });
  NoteMismatches(rows, by, notes);
  NoteAssumedDirection(rows, by, notes);
  MarkFrontier(rows);
  const ComparisonRow* base = FindBaseline(rows, by, baseline);
  if (base == nullptr) return;
  for (ComparisonRow& row : rows) {
    for (const char* setting : kSettings) {
      if (Differ(row, *base, setting)) row.summary.add_mismatches(setting);
    }
    if (!AreComparable(row, *base, by)) continue;
    (*row.summary.mutable_metrics())["speedup"] = ToMetric({.value = TimesBetter(row, *base, by)}, "x");
  }
}

bool RanksAhead(const ComparisonRow& a, const ComparisonRow& b, const std::string& by) {
  const v1::Metric* first = a.Find(by);
  const v1::Metric* second = b.Find(by);
  if (first == nullptr || second == nullptr) return first != nullptr && second == nullptr;
  if (first->unit() != second->unit()) return first->unit() < second->unit();
  const Better better = DirectionOf(by, *first);
  if (const Better other = DirectionOf(by, *second); better != other) return better < other;
  return better == Better::kLower ? first->value() < second->value() : first->value() > second->value();
}

std::optional<double> CostOfWork(const ComparisonRow& row, const std::string& speed) {
  if (!row.summary.has_price() || !HasScore(row, speed)) return std::nullopt;
  return HourlyRate(row.summary.price(), row.summary.portion()) / Score(row, speed);
}

const ComparisonRow* FindBaseline(const RowGroup& ranked, const std::string& by,
                                  const std::string& baseline) {
  for (const ComparisonRow& row : ranked | std::views::reverse) {
    if (HasScore(row, by) && (baseline.empty() || row.summary.machine() == baseline)) return &row;
  }
  return nullptr;
}

bool AreComparable(const ComparisonRow& a, const ComparisonRow& b, const std::string& by) {
  // A model's score depends on what it was scored on.
  if (const MetricDefinition* metric = FindDefinition(by);
      metric != nullptr && metric->scores_model && Differ(a, b, "data"))
    return false;
  return HasScore(a, by) && HasScore(b, by) && a.Find(by)->unit() == b.Find(by)->unit() &&
         DirectionOf(by, *a.Find(by)) == DirectionOf(by, *b.Find(by)) &&
         (!Differ(a, b, "tf32") || Differ(a, b, "dtype"));
}

double TimesBetter(const ComparisonRow& a, const ComparisonRow& b, const std::string& by) {
  return Score(a, by) / Score(b, by);
}

}  // namespace regatta
