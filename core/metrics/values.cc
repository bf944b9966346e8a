#include "core/metrics/values.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/printable.h"
#include "core/metrics/definitions.h"
#include "core/metrics/units.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

// A loss may be, and so may whatever a user defines, such as a difference of two times.
bool MayBeNegative(const std::string& name) {
  const MetricDefinition* definition = FindDefinition(name);
  return definition ? definition->unit.empty() : !name.ends_with("_time") && !name.starts_with("latency");
}

void CheckLoads(const v1::Result& result) {
  if (result.loads_size() > limits::kLoads) throw Invalid("a run may have {} loads", limits::kLoads);
  for (const v1::Load& load : result.loads()) {
    if (!load.result().loads().empty()) throw Invalid("a load cannot have loads of its own");
    for (const auto& [name, seconds] : load.limits()) {
      if (!std::isfinite(seconds)) throw Invalid("the limit on {} is not finite", name);
    }
    CheckMetrics(load.result());
  }
}

}  // namespace

std::optional<double> ValueOf(const Metrics& metrics, const std::string& name) {
  if (!metrics.contains(name)) return std::nullopt;
  return metrics.at(name).value();
}

std::optional<v1::Metric> MetricIn(const Metrics& metrics, const std::string& name, std::string_view unit) {
  return metrics.contains(name) ? Convert(metrics.at(name), unit) : std::nullopt;
}

void SetValue(v1::Result& result, const std::string& name, double value, std::string_view unit) {
  v1::Metric& metric = (*result.mutable_metrics())[name] = {};
  metric.set_value(value);
  metric.set_unit(unit);
}

v1::Metric Scale(v1::Metric metric, double factor, std::string_view unit) {
  metric.set_value(metric.value() * factor);
  if (metric.has_low()) metric.set_low(metric.low() * factor);
  if (metric.has_high()) metric.set_high(metric.high() * factor);
  metric.set_unit(unit);
  return metric;
}

void CheckMetrics(const v1::Result& result) {
  if (result.metrics().size() > limits::kMetricsPerRun)
    throw Invalid("a run may have {} metrics, not {}", limits::kMetricsPerRun, result.metrics().size());
  for (const auto& [name, metric] : result.metrics()) {
    if (name.size() > limits::kMetricNameBytes || metric.unit().size() > limits::kUnitBytes) {
      throw Invalid("a metric's name may have {} bytes and its unit {}, unlike those of '{}'",
                    limits::kMetricNameBytes, limits::kUnitBytes, Shorten(name, 40));
    }
    if (!std::isfinite(metric.value()) || !std::isfinite(metric.low()) || !std::isfinite(metric.high()))
      throw Invalid("{} is not finite", name);
    if (metric.value() < 0 && !MayBeNegative(name)) throw Invalid("{} cannot be {}", name, metric.value());
    if (!metric.better().empty() && metric.better() != ToText(ParseBetter(name, metric.better())))
      throw Invalid("the direction of {} must be in lower case", name);
  }
  for (const auto& [name, summary] : result.distributions()) {
    if (!std::isfinite(summary.mean() + summary.min() + summary.max()))
      throw Invalid("the distribution {} is not finite", name);
  }
  for (const v1::Candidate& candidate : result.candidates()) {
    if (!std::isfinite(candidate.rate()))
      throw Invalid("the rate of the candidate '{}' is not finite", candidate.name());
  }
  CheckEpochs(result.epochs());
  CheckLoads(result);
}

void CheckEpochs(const google::protobuf::RepeatedPtrField<v1::Epoch>& epochs) {
  for (const v1::Epoch& epoch : epochs) {
    if (!std::isfinite(epoch.seconds()) || epoch.seconds() < 0)
      throw Invalid("epoch {} cannot have taken {} s", epoch.number(), epoch.seconds());
    for (const auto& [name, score] : epoch.scores()) {
      if (!std::isfinite(score)) throw Invalid("{} is not finite in epoch {}", name, epoch.number());
    }
  }
}

void AddAssumption(v1::Result& result, const std::string& sentence) {
  if (result.assumptions_size() < limits::kAssumptions &&
      std::ranges::count(result.assumptions(), sentence) == 0)
    result.add_assumptions(sentence);
}

void AddFlag(v1::Result& result, std::string_view name, std::string_view detail, std::string_view remedy) {
  if (std::ranges::count(result.flags(), name, &v1::Flag::name) > 0) return;
  v1::Flag& flag = *result.add_flags();
  flag.set_name(name);
  flag.set_detail(detail);
  flag.set_remedy(remedy);
}

}  // namespace regatta
