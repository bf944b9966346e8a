#include "base/standard/rate_search.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace regatta {
namespace {

constexpr double kUsualPrecision = 0.05;
constexpr int kMostTrials = 24;
// Each halving doubles the time of a trial. At an eighth of the first rate, requests seldom overlap.
constexpr int kMostHalvings = 3;
constexpr double kHighestRate = 1e6;
constexpr double kWantedConfidence = 0.95;

std::string RateText(double rate) {
  std::ostringstream text;
  text << std::setprecision(10) << rate;
  return text.str();
}

double RoundToThreeDigits(double rate) {
  std::ostringstream text;
  text << std::setprecision(3) << rate;
  return std::stod(text.str());
}

struct RateTrial {
  double rate = 0;
  LoadReport report;
};

// The highest rate that has kept the limits, and the lowest that has missed them.
struct Bracket {
  std::optional<RateTrial> kept;
  std::optional<RateTrial> missed;

  // Absent when the search is over.
  std::optional<double> NextRate(double precision, int trials) const {
    if (trials == kMostTrials) return std::nullopt;
    if (kept && missed) {
      const double middle = RoundToThreeDigits(std::sqrt(kept->rate * missed->rate));
      const bool is_between = middle > kept->rate * 1.0001 && middle < missed->rate / 1.0001;
      if (is_between && missed->rate > kept->rate * (1 + precision)) return middle;
    } else if (kept && kept->rate < kHighestRate) {
      return RoundToThreeDigits(2 * kept->rate);
    } else if (missed && trials <= kMostHalvings) {
      return RoundToThreeDigits(missed->rate / 2);
    }
    return std::nullopt;
  }
};

// As in "; ttft_p99 was 2.5s".
std::string DescribeLimitedTimes(const LoadReport& report) {
  std::string text;
  for (const LoadMetric& metric : report.metrics) {
    if (std::ranges::count(report.limits, metric.name, &LatencyLimit::metric) > 0)
      text += "; " + metric.name + " was " + FormatLatency(metric.value);
  }
  return text;
}

std::string DescribeConfidence(const LoadReport& kept) {
  const int percent = std::min(static_cast<int>(100 * kept.confidence), 99);
  const std::string text = "From " + std::to_string(kept.requests) + " requests, it is " +
                           std::to_string(percent) + "% sure that the lower rate keeps them for good";
  if (kept.confidence >= kWantedConfidence) return text + ".";
  return text + "; more requests, or a rate a little lower, make that surer.";
}

}  // namespace

RateSearch SearchForHighestRate(double first_rate, std::optional<double> precision,
                                const std::function<LoadReport(double rate)>& measure,
                                const std::function<void(const LoadReport&)>& report) {
  Bracket bracket;
  std::optional<double> rate = RoundToThreeDigits(std::min(first_rate, kHighestRate));
  for (int trials = 1; rate; ++trials) {
    LoadReport load = measure(*rate);
    load.params["rate"] = RateText(*rate);
    load.best = load.within_limits.value_or(false);
    report(load);
    const bool is_last = load.is_last;
    std::optional<RateTrial>& side = load.best ? bracket.kept : bracket.missed;
    side = RateTrial{.rate = *rate, .report = std::move(load)};
    rate = is_last ? std::nullopt : bracket.NextRate(precision.value_or(kUsualPrecision), trials);
  }

  const RateTrial missed = bracket.missed.value_or(RateTrial());
  if (!bracket.kept) {
    return {.summary = "no rate kept the limits; even at " + RateText(missed.rate) + " requests/s, " +
                       missed.report.why_missed + DescribeLimitedTimes(missed.report)};
  }
  const RateTrial& kept = *bracket.kept;
  RateSearch search{.found = true,
                    .metrics = {{"max_rate", kept.rate, "requests/s"},
                                {"limit_confidence", kept.report.confidence, "fraction"}}};
  if (!bracket.missed) {
    search.summary = "Every rate up to " + RateText(kept.rate) + " requests/s kept the limits.";
    search.flags.push_back({"no-limit-found", "no rate missed the limits, so the highest may be far higher",
                            "Raise requests, so that a queue has time to form."});
    return search;
  }
  search.metrics.push_back({"missed_rate", missed.rate, "requests/s"});
  search.summary = RateText(kept.rate) + " requests/s kept the limits, and " + RateText(missed.rate) +
                   " did not: " + missed.report.why_missed + ". " + DescribeConfidence(kept.report);
  // If the client was at fault in the trial that missed, the server's own limit is unknown.
  std::ranges::copy_if(missed.report.flags, std::back_inserter(search.flags),
                       [](const LoadFlag& flag) { return flag.name == "client-bound"; });
  return search;
}

}  // namespace regatta
