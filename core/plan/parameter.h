#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/workload.pb.h"

namespace regatta {

// The values that a user's text stands for: one, or a numeric range's many. Each has its canonical spelling,
// so that `FP32` and `fp32`, or `1e3` and `1000`, fall into one series. Throws if the parameter does not take
// them.
std::vector<std::string> ExpandValue(const v1::Parameter& parameter, std::string_view text);

// What a parameter takes, for people: "a whole number from 1 to 65536".
std::string DescribeValues(const v1::Parameter& parameter);

}  // namespace regatta
