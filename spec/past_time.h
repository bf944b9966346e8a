#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <string>

namespace regatta {

// A duration of up to 100 years, such as `90d`.
std::chrono::nanoseconds ParseAge(const std::string& text);

// An age such as `7d`, or a date with an optional time, which is local unless it names its zone.
google::protobuf::Timestamp ParsePastTime(const std::string& text);

// The same, except that a date without a time includes that whole day.
google::protobuf::Timestamp ParseEndTime(const std::string& text);

}  // namespace regatta
