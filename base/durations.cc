#include "base/durations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <google/protobuf/util/time_util.h>

#include "base/error.h"

namespace regatta {

using google::protobuf::util::TimeUtil;

std::chrono::nanoseconds ParseDuration(std::string_view text, std::chrono::nanoseconds longest) {
  std::string compact = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{" ", ""},
                                                                          {"seconds", "s"},
                                                                          {"second", "s"},
                                                                          {"secs", "s"},
                                                                          {"sec", "s"},
                                                                          {"minutes", "m"},
                                                                          {"minute", "m"},
                                                                          {"mins", "m"},
                                                                          {"min", "m"},
                                                                          {"hours", "h"},
                                                                          {"hour", "h"},
                                                                          {"days", "d"},
                                                                          {"day", "d"},
                                                                          {"weeks", "w"},
                                                                          {"week", "w"}});
  // Abseil knows no unit above the hour.
  absl::Duration days;
  for (const auto& [letter, hours] : {std::pair('w', 7 * 24), {'d', 24}}) {
    const std::size_t end = compact.find(letter);
    if (double count = 0; end != std::string::npos && absl::SimpleAtod(compact.substr(0, end), &count)) {
      days += absl::Hours(hours) * count;
      compact = end + 1 == compact.size() ? "0s" : compact.substr(end + 1);
    }
  }
  absl::Duration duration;
  if (!absl::ParseDuration(compact, &duration)) {
    throw Invalid("'{}' is not a duration; give a number and a unit, as in 500ms, 2s, 10m, 1h30m or 7d",
                  text);
  }
  duration += days;
  if (duration <= absl::ZeroDuration() || duration > absl::FromChrono(longest)) {
    throw Invalid("the duration '{}' must be above zero and at most {}", text, FormatDuration(longest));
  }
  return absl::ToChronoNanoseconds(duration);
}

std::string FormatDuration(std::chrono::nanoseconds duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

google::protobuf::Duration ToProto(std::chrono::nanoseconds duration) {
  return TimeUtil::NanosecondsToDuration(duration.count());
}

std::chrono::nanoseconds FromProto(const google::protobuf::Duration& duration) {
  return std::chrono::nanoseconds(TimeUtil::DurationToNanoseconds(duration));
}

google::protobuf::Timestamp ToProto(absl::Time time) {
  return TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

absl::Time FromProto(const google::protobuf::Timestamp& time) {
  return absl::FromUnixMicros(TimeUtil::TimestampToMicroseconds(time));
}

}  // namespace regatta
