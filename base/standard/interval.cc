#include "base/standard/interval.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace regatta {
namespace {

constexpr std::size_t kBatches = 10;
constexpr std::size_t kFewestBatches = 5;

// The 97.5th percentile of Student's t.
double StudentT(std::size_t degrees_of_freedom) {
  constexpr std::array kExact = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  if (degrees_of_freedom <= kExact.size()) return kExact.at(degrees_of_freedom - 1);
  // The Cornish-Fisher expansion about the normal's 1.96, good to 0.001 from here on.
  const auto n = static_cast<double>(degrees_of_freedom);
  return 1.959964 + (2.372272 / n) + (2.822499 / (n * n)) + (2.555850 / (n * n * n));
}

double Sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// The margin of a mean of `count` values, given the sum of their squared deviations.
double Margin(double squares, std::size_t count) {
  return StudentT(count - 1) * std::sqrt(squares / static_cast<double>((count - 1) * count));
}

}  // namespace

Estimate EstimateMean(std::span<const double> values) {
  const double mean = Sum(values) / static_cast<double>(values.size());
  if (values.size() < 2) return {.value = mean};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {.value = mean, .margin = Margin(squares, values.size())};
}

Estimate EstimateRate(std::span<const double> work, std::span<const double> seconds) {
  const double total_seconds = Sum(seconds);
  const double rate = Sum(work) / total_seconds;
  const std::size_t batches = std::min(kBatches, seconds.size());
  if (batches < kFewestBatches) return {.value = rate};

  // The variance of a ratio: each batch's work, less what the overall rate predicts for its time.
  double squares = 0;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const std::size_t first = batch * seconds.size() / batches;
    const std::size_t size = ((batch + 1) * seconds.size() / batches) - first;
    const double residual = Sum(work.subspan(first, size)) - (rate * Sum(seconds.subspan(first, size)));
    squares += residual * residual;
  }
  return {.value = rate, .margin = Margin(squares, batches) * static_cast<double>(batches) / total_seconds};
}

}  // namespace regatta
