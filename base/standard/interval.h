#pragma once

#include <optional>
#include <span>

namespace regatta {

struct Estimate {
  double value = 0;
  // Half the width of the 95% interval. Absent when there are too few observations for one.
  std::optional<double> margin;
};

// The mean of independent observations, such as repeats in fresh processes. There must be at least one.
Estimate EstimateMean(std::span<const double> values);

// Total work over total time, for the consecutive steps of one run. Neighbouring steps are correlated, so the
// interval comes from the spread between ten long batches of them. It describes only that run.
Estimate EstimateRate(std::span<const double> work, std::span<const double> seconds);

}  // namespace regatta
