#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/metrics/better.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Whether a schedule looks for regressions in a metric.
enum class Watched : std::uint8_t {
  kNever,
  kAlways,
  kAsSpeed,  // Only if the result has no measure of speed that is always watched, and this is its best other
             // one.
};

// The tables that give a metric a column. `show --details`, JSON and exports have every metric anyway.
enum MetricTable : std::uint8_t {
  kInJobTable = 1,
  kInSpeedTable = 2,
  kInCostTable = 4,
  kInReport = 8,
};

// All that Regatta knows about one metric. definitions.cc has an entry for each.
struct MetricDefinition {
  std::string_view name;
  // `items` stands for a workload's own unit of work, such as GFLOP or images.
  std::string_view unit;
  Better better = Better::kNeither;
  std::string_view description;
  Watched watched = Watched::kNever;
  unsigned tables = 0;  // MetricTable values. Columns come in the order of the definitions.

  // Set for a measure of speed. Of those that a result has, the lowest rank says how fast it was.
  int speed_rank = 0;
  std::string_view rate_unit;  // For a time: the unit of its inverse, in which an A/B run compares it.

  // Set for a measure of cost. Of those that results have, the lowest rank says which is cheapest.
  int cost_rank = 0;
  std::string_view cost_of;  // The measure of speed that it puts a price on.

  // Whether it scores what a model has learnt, and so does not depend on how steps were timed.
  bool scores_model = false;

  // Set for a derived metric: its formula, for people.
  std::string_view derived_from;
  // Set if it follows from one result alone. Returns nothing if an input is missing.
  std::optional<v1::Metric> (*derive)(const MetricDefinition&, const v1::Result&) = nullptr;
};

std::span<const MetricDefinition> MetricDefinitions();

// Null for a user's own metric.
const MetricDefinition* FindDefinition(std::string_view name);

// `never`, `always` or `as-speed`.
const char* ToText(Watched watched);

// The names of the metrics that have a column in a table.
std::vector<std::string> MetricsIn(MetricTable table);

// The measures of speed and of cost, each with the best first.
std::span<const MetricDefinition* const> SpeedMetrics();
std::span<const MetricDefinition* const> CostMetrics();

// The best measure of speed among the metrics that `has` accepts. Empty if it accepts none.
std::string SpeedMetric(const std::function<bool(const std::string& name)>& has);

// Adds a defined metric to a result, in its defined unit, or replaces it.
void SetDefinedValue(v1::Result& result, const std::string& name, double value);

}  // namespace regatta
