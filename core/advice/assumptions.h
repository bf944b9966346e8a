#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/advice/options.h"

namespace regatta {

// What the options' figures rest on, in sentences: the method first, then the prices, then the measurements.
std::vector<std::string> ListAssumptions(std::span<const MeasuredOption> options, const Sizing& sizing,
                                         bool prorate);

}  // namespace regatta
