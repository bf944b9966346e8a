#include "core/compare/significance.h"

#include <boost/math/distributions/students_t.hpp>

#include <cmath>
#include <numeric>
#include <vector>

namespace regatta {
namespace {

constexpr double kMostIndependent = 3;

double CriticalT(double degrees_of_freedom) {
  return quantile(boost::math::students_t(degrees_of_freedom), 0.995);
}

// The mean of some values' logarithms.
struct LogMean {
  explicit LogMean(std::span<const double> values)
      : degrees_of_freedom(static_cast<double>(values.size()) - 1) {
    const auto count = static_cast<double>(values.size());
    for (const double each : values) value += std::log(each) / count;
    for (const double each : values) variance += std::pow(std::log(each) - value, 2);
    variance /= count * std::max(degrees_of_freedom, 1.0);
  }

  double degrees_of_freedom;
  double value = 0;
  double variance = 0;  // Of the mean, not of one value.
};

const char* Answer(const v1::Metric& ratio, double margin) {
  if (!ratio.has_low()) return "inconclusive";
  if (ratio.low() >= 1 - margin && ratio.high() <= 1 + margin) return "equivalent";
  if (ratio.low() > 1) return "faster";
  return ratio.high() < 1 ? "slower" : "inconclusive";
}

}  // namespace

void DecideVerdict(v1::Verdict& verdict) {
  std::vector<double> ratios;
  for (const v1::Verdict::Pair& pair : verdict.pairs()) ratios.push_back(pair.b() / pair.a());
  const LogMean mean(ratios);
  v1::Metric& ratio = *verdict.mutable_ratio();
  ratio.set_value(std::exp(mean.value));
  ratio.set_unit("x");
  if (ratios.size() > 1) {
    const double margin = CriticalT(mean.degrees_of_freedom) * std::sqrt(mean.variance);
    ratio.set_low(std::exp(mean.value - margin));
    ratio.set_high(std::exp(mean.value + margin));
  }
  verdict.set_answer(Answer(ratio, verdict.margin()));
}

bool IsSlowerBy(const v1::Verdict& verdict, double share) {
  return verdict.ratio().has_high() && verdict.ratio().high() < 1 && verdict.ratio().value() < 1 - share;
}

bool ClearlyDiffer(std::span<const double> first, std::span<const double> second) {
  LogMean a(first);
  LogMean b(second);
  for (LogMean* mean : {&a, &b})
    mean->variance *= std::max((mean->degrees_of_freedom + 1) / kMostIndependent, 1.0);
  const double variance = a.variance + b.variance;
  const double beyond_drift = std::abs(a.value - b.value) - std::log1p(kDrift);
  if (variance == 0) return beyond_drift > 0;
  const double degrees_of_freedom =
      std::pow(variance, 2) /
      ((std::pow(a.variance, 2) / a.degrees_of_freedom) + (std::pow(b.variance, 2) / b.degrees_of_freedom));
  return beyond_drift > CriticalT(degrees_of_freedom) * std::sqrt(variance);
}

}  // namespace regatta
