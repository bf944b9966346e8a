#pragma once

#include <span>
#include <vector>

namespace regatta {

// There must be at least one.
double Median(std::span<const double> values);

// A standard deviation that a few wild values do not move, from the median distance between two of the values
// (Shamos, 1976). It is widened for few values, so as to err on the side of noise. There must be at least
// two.
double RobustSpread(std::span<const double> values);

}  // namespace regatta
