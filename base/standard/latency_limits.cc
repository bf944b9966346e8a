#include "base/standard/latency_limits.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <sstream>
#include <stdexcept>

namespace regatta {
namespace {

// `text` is in lower case, and has no spaces.
LatencyLimit ParseOneLimit(const std::string& text) {
  const auto refuse = [&](const std::string& why) {
    return std::invalid_argument("bad limit '" + text + "'; " + why);
  };
  const std::size_t less = text.find('<');
  const std::size_t mark = text.find("_p");
  if (less == std::string::npos || mark > less)
    throw refuse("write it like 'ttft_p99<2s,tpot_p99<100ms', with quotes in a shell");

  LatencyLimit limit{.time = text.substr(0, mark)};
  if (limit.time != "ttft" && limit.time != "tpot" && limit.time != "latency")
    throw refuse("a limit is on a percentile of ttft, tpot or latency");

  const std::string percent = text.substr(mark + 2, less - mark - 2);
  if (percent.size() != 2 || percent.find_first_not_of("0123456789") != std::string::npos || percent < "50")
    throw refuse("the percentile is a whole number from p50 to p99");
  limit.percent = std::stoi(percent);

  const std::map<std::string, double> per_second = {{"us", 1e6}, {"µs", 1e6}, {"ms", 1e3},
                                                    {"s", 1},    {"sec", 1},  {"min", 1.0 / 60}};
  char* unit = nullptr;
  const double number = std::strtod(text.c_str() + less + (text[less + 1] == '=' ? 2 : 1), &unit);
  if (!per_second.contains(unit) || !std::isfinite(number) || number <= 0)
    throw refuse("the time is above zero and has a unit, as in 100ms or 1.5s");
  limit.seconds = number / per_second.at(unit);
  return limit;
}

}  // namespace

LatencyLimits ParseLatencyLimits(std::string_view text) {
  std::string plain;
  for (const unsigned char each : text) {
    if (std::isspace(each) == 0) plain += static_cast<char>(std::tolower(each));
  }
  LatencyLimits limits;
  std::istringstream parts(plain);
  for (std::string part; std::getline(parts, part, ',');) {
    if (part.empty()) continue;
    const LatencyLimit limit = ParseOneLimit(part);
    if (std::ranges::count(limits, limit.metric(), &LatencyLimit::metric) > 0)
      throw std::invalid_argument(limit.metric() + " has two limits");
    limits.push_back(limit);
  }
  std::ranges::sort(limits, {}, &LatencyLimit::metric);
  return limits;
}

std::string FormatLatencyLimits(const LatencyLimits& limits) {
  std::string text;
  for (const LatencyLimit& limit : limits)
    text += (text.empty() ? "" : ",") + limit.metric() + "<" + FormatLatency(limit.seconds, 9);
  return text;
}

std::string FormatLatency(double seconds, int digits) {
  const bool is_short = seconds < 0.9995;
  std::ostringstream text;
  text << std::setprecision(seconds < 999 ? digits : 9) << (is_short ? seconds * 1e3 : seconds)
       << (is_short ? "ms" : "s");
  return text.str();
}

std::int64_t FewestRequests(const LatencyLimit& limit) {
  const int beyond = 100 - limit.percent;
  return (100 + beyond - 1) / beyond;
}

std::int64_t FewestRequests(const LatencyLimits& limits) {
  std::int64_t fewest = 1;
  for (const LatencyLimit& limit : limits) fewest = std::max(fewest, FewestRequests(limit));
  return fewest;
}

}  // namespace regatta
