#pragma once

#include <absl/time/time.h>

#include <bitset>
#include <string>
#include <string_view>

namespace regatta {

// When a schedule is due.
class Cron {
 public:
  // Throws for a bad expression or zone, and for a date that never comes. An empty zone is UTC.
  Cron(std::string_view expression, const std::string& zone);

  // The first tick after that time. A local time that daylight saving skips is due at the jump, and one that
  // it repeats is due the first time round.
  absl::Time Next(absl::Time after) const;

 private:
  using Values = std::bitset<60>;

  bool Matches(absl::CivilDay day) const;

  absl::TimeZone zone_ = absl::UTCTimeZone();
  Values minutes_, hours_, days_, months_, weekdays_;
  bool either_day_ = false;  // If both day fields are restricted, a day that matches one of them is due.
};

}  // namespace regatta
