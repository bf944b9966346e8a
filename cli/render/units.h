#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

#include "regatta/v1/result.pb.h"

namespace regatta {

// To four digits, in a scale that suits it: "233.1 GFLOP/s", "3.887 ms", "88.12%", "225,034".
std::string FormatQuantity(double value, std::string_view unit);

// The interval as a share of the value, "±1.2%", or what it is projected for. Empty if neither.
std::string FormatMargin(const v1::Metric& metric);

// In the local time zone, to the second.
std::string FormatTime(const google::protobuf::Timestamp& time);

// "1 run", "2 runs".
std::string Count(std::size_t count, std::string_view noun);

}  // namespace regatta
