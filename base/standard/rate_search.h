#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/standard/load.h"

namespace regatta {

// What a search for the highest rate found.
struct RateSearch {
  bool found = false;
  std::string summary;  // For people: how sure the rate is or, if none was found, why not.
  std::vector<LoadMetric> metrics;
  std::vector<LoadFlag> flags;
};

// Finds the highest rate of requests that keeps some limits. It doubles or halves `first_rate` until one rate
// keeps them and another misses them, and then bisects until the two are within `precision` of each other
// (5% if absent). `measure` makes one load and judges it. `report` gets each load next, with its rate in
// `params`, and marked as the best if it kept the limits.
RateSearch SearchForHighestRate(double first_rate, std::optional<double> precision,
                                const std::function<LoadReport(double rate)>& measure,
                                const std::function<void(const LoadReport&)>& report);

}  // namespace regatta
