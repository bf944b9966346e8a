#include "core/metrics/derived.h"

#include <fmt/format.h>

#include <cmath>

#include "core/metrics/direction.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr double kSecondsInAnHour = 3600;

// The throughput. Null if there is none, or if it is not a rate, as when a user gives it in ms/step.
const v1::Metric* RateOf(const v1::Result& result) {
  const auto found = result.metrics().find("throughput");
  const bool is_rate =
      found != result.metrics().end() && DirectionOf(found->first, found->second) == Better::kHigher;
  if (!is_rate) return nullptr;
  // A language model's throughput leaves the prefill out, and its price and its power do not.
  const bool generates =
      found->second.unit() == "tokens/s" && MetricIn(result.metrics(), "token_throughput", "tokens/s");
  return generates ? &result.metrics().at("token_throughput") : &found->second;
}

// Absent unless it was measured over the same time as the rates. A power without a unit is taken to be in
// watts.
std::optional<double> WattsOf(const v1::Result& result) {
  const auto power = result.metrics().find("power");
  if (power == result.metrics().end() || result.environment().contains(kPowerCovers)) return std::nullopt;
  const std::string& unit = power->second.unit();
  const double watts = power->second.value() * ConversionFactor(unit, "W").value_or(unit.empty() ? 1 : 0);
  return watts > 0 ? std::optional(watts) : std::nullopt;
}

// The seconds for each generated token, with an interval as wide as the rate's.
std::optional<v1::Metric> TimePerToken(const v1::Result& result) {
  const std::optional<v1::Metric> rate = MetricIn(result.metrics(), "token_throughput", "tokens/s");
  if (!rate || rate->value() <= 0) return std::nullopt;
  v1::Metric time;
  time.set_value(1 / rate->value());
  if (rate->has_high()) {
    const double margin = (rate->high() / rate->value()) - 1;
    time.set_low(time.value() * std::max(1 - margin, 0.0));
    time.set_high(time.value() * (1 + margin));
  }
  return time;
}

void DeriveOwnMetrics(v1::Result& result) {
  for (const MetricDefinition& definition : MetricDefinitions()) {
    if (!definition.derive) continue;
    const std::string name(definition.name);
    if (definition.cost_rank > 0) result.mutable_metrics()->erase(name);
    std::optional<v1::Metric> metric = definition.derive(definition, result);
    if (metric && std::isfinite(metric->value()) && std::isfinite(metric->high()) &&
        metric->unit().size() <= limits::kUnitBytes) {
      metric->clear_better();
      (*result.mutable_metrics())[name] = std::move(*metric);
    }
  }
}

}  // namespace

double HourlyRate(const v1::Price& price, const v1::Portion& portion) {
  return price.usd_per_hour() *
         (portion.prorated() ? static_cast<double>(portion.used()) / portion.total() : 1);
}

void DeriveMetrics(v1::Result& result) {
  if (result.environment().contains(kRemoteServer)) result.clear_price();
  DeriveOwnMetrics(result);
  for (v1::Load& load : *result.mutable_loads()) {
    v1::Result priced = load.result();
    priced.clear_price();
    if (result.has_price()) *priced.mutable_price() = result.price();
    *priced.mutable_portion() = result.portion();
    DeriveOwnMetrics(priced);
    if (load.has_result()) *load.mutable_result()->mutable_metrics() = priced.metrics();
  }
}

std::optional<v1::Metric> CostOfTime(const MetricDefinition& cost, const v1::Result& result) {
  const std::optional<v1::Metric> time = MetricIn(result.metrics(), std::string(cost.cost_of), "s");
  if (!result.has_price() || !time) return std::nullopt;
  return Scale(*time, HourlyRate(result.price(), result.portion()) / kSecondsInAnHour, cost.unit);
}

std::optional<v1::Metric> ThroughputPerPrice(const MetricDefinition& /*definition*/,
                                             const v1::Result& result) {
  const double price = HourlyRate(result.price(), result.portion());
  const v1::Metric* rate = RateOf(result);
  if (!rate || price <= 0) return std::nullopt;
  return Scale(*rate, 1 / price, fmt::format("{} per USD/h", rate->unit()));
}

std::optional<v1::Metric> CostPerMillionTokens(const MetricDefinition& cost, const v1::Result& result) {
  const std::optional<v1::Metric> time = TimePerToken(result);
  if (!result.has_price() || !time) return std::nullopt;
  return Scale(*time, 1e6 * HourlyRate(result.price(), result.portion()) / kSecondsInAnHour, cost.unit);
}

std::optional<v1::Metric> EnergyPerToken(const MetricDefinition& energy, const v1::Result& result) {
  const std::optional<v1::Metric> time = TimePerToken(result);
  const std::optional<double> watts = WattsOf(result);
  if (!time || !watts) return std::nullopt;
  return Scale(*time, *watts, energy.unit);
}

std::optional<v1::Metric> WorkPerJoule(const MetricDefinition& /*definition*/, const v1::Result& result) {
  const v1::Metric* rate = RateOf(result);
  const std::optional<double> watts = WattsOf(result);
  if (rate == nullptr || !watts) return std::nullopt;
  const UnitInfo unit =
      rate->unit().ends_with("/s") ? UnitInfo{.base = rate->unit()} : DescribeUnit(rate->unit());
  v1::Metric metric;
  metric.set_value(rate->value() * unit.factor / *watts);
  metric.set_unit(unit.base.substr(0, unit.base.size() - (unit.base.ends_with("/s") ? 2 : 0)) + "/J");
  return metric;
}

}  // namespace regatta
