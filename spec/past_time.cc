#include "spec/past_time.h"

#include <absl/time/clock.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/durations.h"
#include "base/error.h"

namespace regatta {

std::chrono::nanoseconds ParseAge(const std::string& text) {
  return ParseDuration(text, std::chrono::years(100));
}

google::protobuf::Timestamp ParsePastTime(const std::string& text) {
  static const RE2 kLikeADate(R"(\d+[-/.]\d+[-/.]\d+.*)");
  if (!RE2::FullMatch(text, kLikeADate)) return ToProto(absl::Now() - absl::FromChrono(ParseAge(text)));
  std::string spaced = text;
  std::ranges::replace(spaced, 'T', ' ');
  std::ranges::replace(spaced, '/', '-');
  for (const char* format :
       {"%E4Y-%m-%d", "%E4Y-%m-%d %H:%M", "%E4Y-%m-%d %H:%M:%E*S", "%E4Y-%m-%d %H:%M:%E*S%Ez"}) {
    if (absl::Time time;
        absl::ParseTime(format, spaced, absl::LocalTimeZone(), &time, nullptr) && time >= absl::UnixEpoch())
      return ToProto(time);
  }
  throw Invalid(
      "bad time '{}'; give an age such as 7d, or a date with the year first, such as 2026-03-01 or "
      "'2026-03-01 14:30'",
      text);
}

google::protobuf::Timestamp ParseEndTime(const std::string& text) {
  static const RE2 kDateAlone(R"(\d+[-/]\d+[-/]\d+)");
  const google::protobuf::Timestamp start = ParsePastTime(text);
  return RE2::FullMatch(text, kDateAlone) ? ParsePastTime(text + " 23:59:59.999999") : start;
}

}  // namespace regatta
