#include "base/robust_statistics.h"

#include <algorithm>
#include <cmath>

namespace regatta {

double Median(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double RobustSpread(std::span<const double> values) {
  constexpr double kToNormal = 1.0484;
  constexpr std::size_t kMostValues = 200;  // Of more values than this, an evenly spaced sample is used.
  const std::size_t stride = 1 + ((values.size() - 1) / kMostValues);
  std::vector<double> distances;
  for (std::size_t i = 0; i < values.size(); i += stride) {
    for (std::size_t j = 0; j < i; j += stride) distances.push_back(std::abs(values[i] - values[j]));
  }
  const auto count = static_cast<double>(values.size());
  return kToNormal * Median(distances) * (1 + (10 / (count * count)));
}

}  // namespace regatta
