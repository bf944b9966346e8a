#pragma once

#include <google/protobuf/duration.pb.h>

#include <chrono>
#include <string>
#include <string_view>

namespace regatta {

using Seconds = std::chrono::duration<double>;

// The longest duration that a user may give.
inline constexpr std::chrono::hours kLongestDuration{30 * 24};

// Reads a positive duration such as `500ms`, `2s`, `10 min` or `1h30m`. A bare number is refused as
// ambiguous.
std::chrono::nanoseconds ParseDuration(std::string_view text);

// The spelling that ParseDuration reads.
std::string FormatDuration(std::chrono::nanoseconds duration);

google::protobuf::Duration ToProto(std::chrono::nanoseconds duration);
std::chrono::nanoseconds FromProto(const google::protobuf::Duration& duration);

}  // namespace regatta
