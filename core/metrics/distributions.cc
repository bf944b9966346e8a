#include "core/metrics/distributions.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"
#include "core/types/limits.h"

namespace regatta {

std::vector<std::string> DistributionNames(const v1::Result& result) {
  std::vector<std::string> names;
  for (const auto& each : result.distributions()) names.push_back(each.first);
  std::ranges::sort(names);
  return names;
}

std::string PercentileName(const std::string& distribution, int percent) {
  return fmt::format("{}_p{}", distribution, percent);
}

void AddPercentiles(const std::string& name, const v1::Distribution& distribution, v1::Result& result) {
  std::vector<double> sorted(distribution.samples().begin(), distribution.samples().end());
  std::ranges::sort(sorted);
  for (const int percent : kPercentiles) {
    if (sorted.size() * (100 - percent) < 100) break;
    const std::size_t rank = ((sorted.size() * percent) + 99) / 100;
    SetValue(result, PercentileName(name, percent), sorted[rank - 1], distribution.unit());
    result.mutable_metrics()->at(PercentileName(name, percent)).set_better(distribution.better());
  }
}

void AddSamples(const std::string& name, const v1::Distribution& more, Distributions& distributions) {
  static const RE2 kName("[a-z][a-z0-9_]{0,58}");
  if (!RE2::FullMatch(name, kName))
    throw Invalid("a distribution's name takes up to 59 small letters, digits and '_', unlike '{:.80}'",
                  name);
  const bool is_new = !distributions.contains(name);
  v1::Distribution& distribution = distributions[name];
  if (is_new) distribution.set_unit(more.unit());
  if (!more.better().empty()) distribution.set_better(ToText(ParseBetter(name, more.better())));
  const std::optional<double> factor =
      more.unit().empty() ? 1 : ConversionFactor(more.unit(), distribution.unit());
  if (!factor)
    throw Invalid("the distribution {} is in '{}', and cannot take samples in '{}'", name,
                  distribution.unit(), more.unit());
  for (const double sample : more.samples()) {
    if (!std::isfinite(sample * *factor)) throw Invalid("a sample of {} is not finite", name);
    distribution.add_samples(sample * *factor);
  }

  int samples = 0;
  for (const auto& each : distributions) samples += each.second.samples_size();
  if (distributions.size() > limits::kDistributions || samples > limits::kDistributionSamples)
    throw Invalid("a run may have {} distributions, with {} samples in all", limits::kDistributions,
                  limits::kDistributionSamples);
}

void SummarizeDistributions(const Distributions& distributions, v1::Result& result) {
  for (const auto& [name, distribution] : distributions) {
    const auto& samples = distribution.samples();
    if (samples.empty()) continue;
    double sum = 0;
    for (const double sample : samples) sum += sample;
    v1::DistributionSummary& summary = (*result.mutable_distributions())[name];
    summary.set_unit(distribution.unit());
    summary.set_count(samples.size());
    summary.set_mean(sum / samples.size());
    summary.set_min(std::ranges::min(samples));
    summary.set_max(std::ranges::max(samples));
    // Percentiles of the same name, from the steps, must not stand beside these.
    for (const int percent : kPercentiles) result.mutable_metrics()->erase(PercentileName(name, percent));
    AddPercentiles(name, distribution, result);
  }
}

}  // namespace regatta
