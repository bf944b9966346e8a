#include "core/formats/text/amounts.h"

#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <cmath>

#include "core/metrics/units.h"

namespace regatta {

std::optional<double> ParseClockTime(std::string_view text) {
  static const RE2 kDays(R"((\d{1,5}) days?, (\d+:\d\d:[\d.]+))");
  std::string_view rest;
  if (double days = 0; RE2::FullMatch(text, kDays, &days, &rest)) {
    const std::optional<double> within_day = ParseClockTime(rest);
    return within_day ? std::optional((days * 86400) + *within_day) : std::nullopt;
  }
  static const RE2 kWithColons(R"((?:(\d{1,6}):)?(\d{1,6}):(\d\d(?:\.\d{1,9})?))");
  static const RE2 kWithLetters(
      R"((?:(\d{1,6}) ?h ?)?(?:(\d{1,6}) ?m(?:in)? ?)?(?:(\d{1,6}(?:\.\d{1,9})?) ?s)?)");
  std::string_view hours;
  std::string_view minutes;
  std::string_view seconds;
  if (!RE2::FullMatch(text, kWithColons, &hours, &minutes, &seconds) &&
      (!RE2::FullMatch(text, kWithLetters, &hours, &minutes, &seconds) || minutes.empty() ||
       (hours.empty() && seconds.empty())))
    return std::nullopt;
  double total = 0;
  for (const std::string_view part : {hours, minutes, seconds}) {
    double count = 0;
    total = (total * 60) + (absl::SimpleAtod(part, &count) ? count : 0);
  }
  return total;
}

std::optional<double> ScaleOf(std::string_view suffix) {
  for (const auto& [word, scale] :
       {std::pair("thousand", 1e3), {"million", 1e6}, {"billion", 1e9}, {"trillion", 1e12}}) {
    if (suffix == word) return scale;
  }
  const std::size_t place = suffix.size() == 1
                                ? std::string_view("KMGT").find(suffix == "k" ? 'K' : suffix[0])
                                : std::string_view::npos;
  return place == std::string_view::npos ? std::nullopt : std::optional(std::pow(1000.0, place + 1));
}

bool IsUnit(std::string_view text) {
  const UnitInfo unit = DescribeUnit(text);
  return unit.better || unit.base == "fraction";
}

Amount AsThroughput(Amount speed) {
  const std::size_t space = speed.unit.find(' ');
  if (const auto scale = space == std::string::npos ? std::nullopt : ScaleOf(speed.unit.substr(0, space)))
    speed = {speed.value * *scale, speed.unit.substr(space + 1)};
  const UnitInfo unit = DescribeUnit(speed.unit);
  const std::size_t slash = speed.unit.find('/');
  if (!unit.base.starts_with("s/") || slash == std::string::npos || speed.value <= 0) return speed;
  const double seconds = speed.value * DescribeUnit(speed.unit.substr(0, slash)).factor;
  return {1 / seconds, speed.unit.substr(slash + 1) + "/s"};
}

}  // namespace regatta
