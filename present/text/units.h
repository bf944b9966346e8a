#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

#include "core/metrics/quantity.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// The interval as a share of the value, "±1.2%", or what it is projected for. Empty if neither.
std::string FormatMargin(const v1::Metric& metric);

// In the local time zone, to the second.
std::string FormatTime(const google::protobuf::Timestamp& time);

}  // namespace regatta
