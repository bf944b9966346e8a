#include "core/metrics/summary.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "core/metrics/distributions.h"

namespace regatta {
namespace {

bool IsTime(double seconds) { return seconds > 0 && std::isfinite(seconds); }

void AddLatencies(std::span<const double> seconds, v1::Result& result) {
  v1::Distribution latencies;
  latencies.set_unit("s");
  latencies.mutable_samples()->Assign(seconds.begin(), seconds.end());
  AddPercentiles("latency", latencies, result);
}

}  // namespace

void Summarize(const v1::Steps& steps, v1::Result& result) {
  if (!std::ranges::all_of(steps.latencies(), IsTime)) throw Invalid("a latency is not a positive number");
  AddLatencies(std::span(steps.latencies().data(), steps.latencies_size()), result);
  if (HasOnlyLatencies(steps)) return;
  if (steps.work_size() != steps.seconds_size() || steps.warmup() < 0) {
    throw Invalid("the steps have {} times, {} amounts of work and {} of warm-up", steps.seconds_size(),
                  steps.work_size(), steps.warmup());
  }
  if (steps.warmup() >= steps.seconds_size()) {
    throw Invalid("no measured steps: there were {}, and warm-up takes {}", steps.seconds_size(),
                  steps.warmup());
  }
  const auto seconds = std::span(steps.seconds().data(), steps.seconds_size()).subspan(steps.warmup());
  const auto work = std::span(steps.work().data(), steps.work_size()).subspan(steps.warmup());
  if (!std::ranges::all_of(seconds, IsTime) ||
      !std::ranges::all_of(work, [](double each) { return each >= 0 && std::isfinite(each); })) {
    throw Invalid("a step's time or work is not a positive number");
  }
  (*result.mutable_metrics())["throughput"] = ToMetric(EstimateRate(work, seconds), steps.unit());
  if (!steps.pooled() && steps.latencies().empty()) AddLatencies(seconds, result);
}

bool HasOnlyLatencies(const v1::Steps& steps) {
  return !steps.latencies().empty() && steps.seconds().empty() && steps.work().empty();
}

v1::Metric ToMetric(const Estimate& estimate, std::string_view unit) {
  v1::Metric metric;
  metric.set_value(estimate.value);
  metric.set_unit(unit);
  if (estimate.margin) {
    const double low = estimate.value - *estimate.margin;
    metric.set_low(estimate.value >= 0 ? std::max(low, 0.0) : low);
    metric.set_high(estimate.value + *estimate.margin);
  }
  return metric;
}

}  // namespace regatta
