#include "base/durations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <google/protobuf/util/time_util.h>

#include "base/error.h"

namespace regatta {

using google::protobuf::util::TimeUtil;

std::chrono::nanoseconds ParseDuration(std::string_view text) {
  const std::string compact = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{" ", ""},
                                                                                {"seconds", "s"},
                                                                                {"second", "s"},
                                                                                {"secs", "s"},
                                                                                {"sec", "s"},
                                                                                {"minutes", "m"},
                                                                                {"minute", "m"},
                                                                                {"mins", "m"},
                                                                                {"min", "m"},
                                                                                {"hours", "h"},
                                                                                {"hour", "h"}});
  absl::Duration duration;
  if (!absl::ParseDuration(compact, &duration)) {
    throw Invalid("'{}' is not a duration; give a number and a unit, as in 500ms, 2s, 10m or 1h30m", text);
  }
  if (duration <= absl::ZeroDuration() || duration > absl::FromChrono(kLongestDuration)) {
    throw Invalid("the duration '{}' must be above zero and at most {}", text,
                  FormatDuration(kLongestDuration));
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

}  // namespace regatta
