#include "core/metrics/direction.h"

#include "core/metrics/definitions.h"
#include "core/metrics/units.h"

namespace regatta {

std::optional<Better> KnownDirection(std::string_view name, const v1::Metric& metric) {
  if (!metric.better().empty()) return ParseBetter(name, metric.better());
  const MetricDefinition* definition = FindDefinition(name);
  if (definition && definition->unit == metric.unit()) return definition->better;
  if (const std::optional<Better> better = DescribeUnit(metric.unit()).better) return better;
  return definition ? std::optional(definition->better) : std::nullopt;
}

Better AssumedDirection(std::string_view name, std::string_view unit) {
  const bool lower = unit == "s" || unit == "bytes" || unit == "USD" || unit == "W" || unit == "J" ||
                     name.ends_with("loss") || name.ends_with("_to_target");
  return lower ? Better::kLower : Better::kHigher;
}

Better DirectionOf(std::string_view name, const v1::Metric& metric) {
  return KnownDirection(name, metric).value_or(AssumedDirection(name, metric.unit()));
}

}  // namespace regatta
