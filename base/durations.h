#pragma once

#include <absl/time/time.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <string>
#include <string_view>

namespace regatta {

using Seconds = std::chrono::duration<double>;

// The longest duration that a user may give for a run.
inline constexpr std::chrono::hours kLongestDuration{30 * 24};

// Reads a positive duration such as `500ms`, `2s`, `10 min`, `1h30m` or `7d`. A bare number is refused as
// ambiguous.
std::chrono::nanoseconds ParseDuration(std::string_view text,
                                       std::chrono::nanoseconds longest = kLongestDuration);

// The spelling that ParseDuration reads.
std::string FormatDuration(std::chrono::nanoseconds duration);

google::protobuf::Duration ToProto(std::chrono::nanoseconds duration);
std::chrono::nanoseconds FromProto(const google::protobuf::Duration& duration);

// To the microsecond, as PostgreSQL keeps it.
google::protobuf::Timestamp ToProto(absl::Time time);
absl::Time FromProto(const google::protobuf::Timestamp& time);

}  // namespace regatta
