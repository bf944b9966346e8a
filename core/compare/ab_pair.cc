#include "core/compare/ab_pair.h"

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
  const std::string_view defined = FindDefinition(name)->rate_unit;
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

}  // namespace

void AddPair(const v1::Result& a, const v1::Result& b, v1::Verdict& verdict) {
  const std::string name = SpeedMetric(
      [&](const std::string& each) { return a.metrics().contains(each) && b.metrics().contains(each); });
  if (name.empty()) throw Invalid("the two sides have no measure of speed in common");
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
