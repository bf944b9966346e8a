#include "core/schedule/cron.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <map>
#include <vector>

#include "base/error.h"

namespace regatta {
namespace {

struct Field {
  const char* name;
  int least;
  int most;
  std::string_view names;  // From `least` on.
};

int ParseValue(std::string_view text, const Field& field) {
  for (int value = field.least;
       const std::string_view name : absl::StrSplit(field.names, ' ', absl::SkipEmpty())) {
    if (text == name || text == name.substr(0, 3)) return value;
    ++value;
  }
  int value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < field.least || value > field.most)
    throw Invalid("the {} takes {} to {}, not '{}'", field.name, field.least, field.most, text);
  return value;
}

std::bitset<60> ParseField(std::string_view text, const Field& field) {
  std::bitset<60> values;
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    const std::vector<std::string_view> parts = absl::StrSplit(item, absl::MaxSplits('/', 1));
    const std::vector<std::string_view> ends = absl::StrSplit(parts[0], absl::MaxSplits('-', 1));
    const int first = parts[0] == "*" ? field.least : ParseValue(ends[0], field);
    int last = parts[0] == "*" || parts.size() > 1 ? field.most : first;
    if (ends.size() > 1) last = ParseValue(ends[1], field);
    if (field.most == 7 && last == 0 && first > 0) last = 7;  // As in sat-sun.
    if (last < first) throw Invalid("the {}'s range '{}' runs backwards; write it as two", field.name, item);
    const int step = parts.size() > 1 ? ParseValue(parts[1], {"step", 1, field.most, ""}) : 1;
    for (int value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

std::vector<std::string> SplitFields(std::string_view expression) {
  static const std::map<std::string, std::string> kWords = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  const std::string text = absl::AsciiStrToLower(absl::StripAsciiWhitespace(expression));
  std::vector<std::string> fields = absl::StrSplit(kWords.contains(text) ? kWords.at(text) : text,
                                                   absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (fields.size() != 5) {
    throw Invalid(
        "bad cron '{}'; it takes five fields (minute, hour, day, month, weekday), as in '0 2 * * *', or a "
        "word such as @daily",
        expression);
  }
  return fields;
}

}  // namespace

Cron::Cron(std::string_view expression, const std::string& zone) {
  static const RE2 kZoneName(R"([A-Z][\w+-]*(/[\w+-]+)*)");
  if (!zone.empty() && (!RE2::FullMatch(zone, kZoneName) || !absl::LoadTimeZone(zone, &zone_)))
    throw Invalid("unknown time zone '{}'; write it like Europe/Berlin or UTC, in that letter case", zone);
  const std::vector<std::string> fields = SplitFields(expression);
  minutes_ = ParseField(fields[0], {"minute", 0, 59, ""});
  hours_ = ParseField(fields[1], {"hour", 0, 23, ""});
  days_ = ParseField(fields[2], {"day", 1, 31, ""});
  months_ = ParseField(
      fields[3], {"month", 1, 12,
                  "january february march april may june july august september october november december"});
  weekdays_ =
      ParseField(fields[4], {"weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday"});
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');

  // The calendar repeats after 28 years.
  for (absl::CivilDay day(2000); !Matches(day); ++day) {
    if (day.year() == 2028) throw Invalid("'{}' names a date that never comes", expression);
  }
}

bool Cron::Matches(absl::CivilDay day) const {
  const bool by_date = days_[day.day()];
  const bool by_weekday = weekdays_[(static_cast<int>(absl::GetWeekday(day)) + 1) % 7];
  return months_[day.month()] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

absl::Time Cron::Next(absl::Time after) const {
  for (absl::CivilMinute minute = absl::ToCivilMinute(after, zone_);; ++minute) {
    while (!Matches(absl::CivilDay(minute))) minute = absl::CivilDay(minute) + 1;
    if (!hours_[minute.hour()] || !minutes_[minute.minute()]) continue;
    const absl::TimeZone::TimeInfo local = zone_.At(minute);
    const absl::Time due = local.kind == absl::TimeZone::TimeInfo::SKIPPED ? local.trans : local.pre;
    if (due > after) return due;
  }
}

}  // namespace regatta
