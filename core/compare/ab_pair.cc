#include "core/compare/ab_pair.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "core/metrics/definitions.h"
#include "core/metrics/direction.h"
#include "core/metrics/quantity.h"
#include "core/metrics/units.h"

namespace regatta {
namespace {

v1::Metric AsRate(const std::string& name, const v1::Metric& metric) {
  if (DirectionOf(name, metric) != Better::kLower) return metric;
  const UnitInfo unit = DescribeUnit(metric.unit());
  const MetricDefinition* definition = FindDefinition(name);
  const std::string_view defined = definition ? definition->rate_unit : "";
  v1::Metric rate;
  rate.set_value(1 / (metric.value() * unit.factor));
  if (unit.base.starts_with("s/")) {
    rate.set_unit(unit.base.substr(2) + "/s");
  } else if (unit.base == "s" || unit.base.empty()) {
    rate.set_unit(defined.empty() ? "runs/s" : defined);
  } else {
    rate.set_unit("per " + unit.base);
  }
  return rate;
}

// The best measure of speed among those that the user named, or else the first that was named. Without any,
// it is the best that either side has.
std::string JudgedMetric(const v1::Result& a, const v1::Result& b, const v1::Command& command) {
  if (command.metrics().empty()) {
    return SpeedMetric(
        [&](const std::string& each) { return a.metrics().contains(each) || b.metrics().contains(each); });
  }
  const std::string speed = SpeedMetric([&](const std::string& each) {
    return std::ranges::count(command.metrics(), each, &v1::MetricPattern::name) > 0;
  });
  return speed.empty() ? command.metrics(0).name() : speed;
}

// A side's output may lack the speed that --parse should have found. Its wall time must not stand in for it.
void RequireMetric(const char* side, const v1::Result& result, const std::string& name,
                   const v1::Command& command) {
  if (const auto invalid = std::ranges::find(result.flags(), "invalid", &v1::Flag::name);
      invalid != result.flags().end())
    throw Invalid("side {} cannot be judged: {}", side, invalid->detail());
  const auto flag = std::ranges::find(result.flags(), "missing-metric", &v1::Flag::name);
  const bool is_a_stand_in =
      name == "total_time" && command.metrics().empty() && flag != result.flags().end();
  if (result.metrics().contains(name) && !is_a_stand_in) return;
  throw Invalid("side {} cannot be judged: {}", side,
                flag != result.flags().end() ? flag->detail() : "it reported no " + name);
}

}  // namespace

void AddPair(const v1::Result& a, const v1::Result& b, v1::Verdict& verdict, const v1::Command& command) {
  const std::string name = JudgedMetric(a, b, command);
  if (name.empty()) throw Invalid("neither side has a measure of speed");
  RequireMetric("A", a, name, command);
  RequireMetric("B", b, name, command);
  if (KnownDirection(name, a.metrics().at(name)).value_or(Better::kNeither) == Better::kNeither)
    throw Invalid("nothing says which way {0} is better; write --metric '{0}:higher=…' or '{0}:lower=…'",
                  name);
  const v1::Metric& first = a.metrics().at(name);
  const v1::Metric& second = b.metrics().at(name);
  if (verdict.pairs().empty()) {
    verdict.set_metric(name);
    verdict.set_unit(AsRate(name, first).unit());
  }
  const std::optional<v1::Metric> rate_a = Convert(AsRate(name, first), verdict.unit());
  const std::optional<v1::Metric> rate_b = Convert(AsRate(name, second), verdict.unit());
  if (name != verdict.metric() || !rate_a || !rate_b ||
      !std::isfinite(std::log(rate_a->value()) + std::log(rate_b->value()))) {
    throw Invalid("A has {} and B has {}, which cannot be compared",
                  FormatQuantity(first.value(), first.unit()), FormatQuantity(second.value(), second.unit()));
  }
  v1::Verdict::Pair& pair = *verdict.add_pairs();
  pair.set_a(rate_a->value());
  pair.set_b(rate_b->value());
}

}  // namespace regatta
