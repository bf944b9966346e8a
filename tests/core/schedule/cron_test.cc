#include <absl/time/time.h>
#include <fmt/format.h>

#include <random>

#include "core/schedule/cron.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;

std::vector<std::string> Ticks(const std::string& cron, const std::string& zone, const std::string& after,
                               int count) {
  absl::Time time;
  EXPECT_TRUE(absl::ParseTime("%Y-%m-%d %H:%M", after, &time, nullptr));
  std::vector<std::string> ticks(count);
  for (std::string& tick : ticks)
    tick = absl::FormatTime("%Y-%m-%d %H:%M", time = Cron(cron, zone).Next(time), absl::UTCTimeZone());
  return ticks;
}

TEST(CronTest, ASkippedTimeRunsAtTheJump) {
  EXPECT_THAT(Ticks("30 2 * * *", "America/New_York", "2019-03-09 00:00", 3),
              ElementsAre("2019-03-09 07:30", "2019-03-10 07:00", "2019-03-11 06:30"));
  EXPECT_THAT(Ticks("*/20 2,3 * * *", "America/New_York", "2019-03-10 00:00", 2),
              ElementsAre("2019-03-10 07:00", "2019-03-10 07:20"));
}

TEST(CronTest, ARepeatedTimeRunsOnce) {
  EXPECT_THAT(Ticks("30 1 * * *", "America/New_York", "2019-11-03 00:00", 2),
              ElementsAre("2019-11-03 05:30", "2019-11-04 06:30"));
  EXPECT_THAT(Ticks("30 1 * * *", "America/New_York", "2019-11-03 06:10", 1),
              ElementsAre("2019-11-04 06:30"));
}

TEST(CronTest, TakesNamesWordsAndEitherDayField) {
  EXPECT_THAT(Ticks(" 0 9\t* JAN Sat-Sun ", "", "2026-12-25 00:00", 3),
              ElementsAre("2027-01-02 09:00", "2027-01-03 09:00", "2027-01-09 09:00"));
  EXPECT_THAT(Ticks("@Daily", "Asia/Kolkata", "2026-12-25 00:00", 1), ElementsAre("2026-12-25 18:30"));
  EXPECT_THAT(Ticks("0 0 13 * friday", "", "2027-01-07 00:00", 3),
              ElementsAre("2027-01-08 00:00", "2027-01-13 00:00", "2027-01-15 00:00"));
  EXPECT_THAT(Ticks("0 0 29 2 *", "", "2096-03-01 00:00", 1), ElementsAre("2104-02-29 00:00"));
}

TEST(CronTest, RefusalsNameTheCause) {
  EXPECT_REFUSED(Cron("0 0 30 2 *", ""), "never comes");
  EXPECT_REFUSED(Cron("0 0 0 * * *", ""), "five fields");
  EXPECT_REFUSED(Cron("60 * * * *", ""), "the minute takes 0 to 59");
  EXPECT_REFUSED(Cron("*/0 * * * *", ""), "the step takes 1");
  EXPECT_REFUSED(Cron("0 22-2 * * *", ""), "runs backwards");
  EXPECT_REFUSED(Cron("@daily", "Mars/Olympus"), "unknown time zone");
  EXPECT_REFUSED(Cron("@daily", "/etc/localtime"), "unknown time zone");
}

TEST(CronProperty, ADailyScheduleTicksOnceOnEachLocalDayInAnyZone) {
  std::mt19937 random(1);
  for (const char* name :
       {"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    for (int hour = 0; hour < 4; ++hour) {
      const Cron cron(fmt::format("{} {} * * *", random() % 60, hour), name);
      absl::Time time = absl::FromCivil(absl::CivilDay(2024), zone) - absl::Seconds(1);
      for (absl::CivilDay day(2024); day.year() == 2024; ++day)
        ASSERT_EQ(absl::ToCivilDay(time = cron.Next(time), zone), day) << name;
    }
  }
}

TEST(CronProperty, NextIsTheFirstMinuteThatMatches) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const int step = 1 + static_cast<int>(random() % 59);
    const int hour = static_cast<int>(random() % 24);
    const int weekday = static_cast<int>(random() % 7);
    const auto after = static_cast<std::int64_t>(random());
    std::int64_t minute = (after / 60) + 1;
    // The first day of 1970 was a Thursday.
    while (minute % 60 % step != 0 || minute / 60 % 24 < hour || ((minute / 1440) + 4) % 7 != weekday)
      ++minute;
    EXPECT_EQ(absl::ToUnixSeconds(Cron(fmt::format("*/{} {}-23 * * {}", step, hour, weekday), "")
                                      .Next(absl::FromUnixSeconds(after))),
              minute * 60);
  }
}

}  // namespace
}  // namespace regatta
