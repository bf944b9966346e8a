#include "base/standard/load.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace regatta {
namespace {

constexpr double kShortestLoad = 10;
constexpr double kLatenciesInALoad = 10;
constexpr std::int64_t kFewestInALoad = 20;
constexpr double kMostFailed = 0.01;
// If requests come 5% faster than they are served, latency grows by 0.05 s in each second.
constexpr double kFastestGrowth = 0.05;
// In a load that lasts fewer latencies than this, most requests meet a server that is filling or emptying.
constexpr double kFewestLatencies = 4;

std::optional<double> TimeOf(const RequestTimes& request, const std::string& name) {
  if (name == "latency") return request.latency;
  return name == "ttft" ? request.ttft : request.tpot;
}

bool Exceeds(const RequestTimes& request, const LatencyLimit& limit) {
  return !request.succeeded || TimeOf(request, limit.time).value_or(0) > limit.seconds;
}

// The chance of more than `seen` events in `trials`, if each has the chance `share`.
double BinomialTail(std::int64_t trials, double share, std::int64_t seen) {
  double log_term = static_cast<double>(trials) * std::log1p(-share);
  double sum = 0;
  for (std::int64_t k = 0; k <= seen; ++k) {
    sum += std::exp(log_term);
    log_term += std::log(static_cast<double>(trials - k) / static_cast<double>(k + 1) * share / (1 - share));
  }
  return std::clamp(1 - sum, 0.0, 1.0);
}

// Whether latency rises with time, by a line through the requests. The first quarter of them meet an empty
// queue, and are left out.
bool KeepsGrowing(std::span<const RequestTimes> all) {
  std::vector<RequestTimes> requests;
  std::ranges::copy_if(all.subspan(all.size() / 4), std::back_inserter(requests), &RequestTimes::succeeded);
  if (requests.size() < 5) return false;
  const auto count = static_cast<double>(requests.size());
  double mean_due = 0;
  double mean_latency = 0;
  for (const RequestTimes& each : requests) {
    mean_due += each.due / count;
    mean_latency += each.latency / count;
  }
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const RequestTimes& each : requests) {
    xx += (each.due - mean_due) * (each.due - mean_due);
    xy += (each.due - mean_due) * (each.latency - mean_latency);
    yy += (each.latency - mean_latency) * (each.latency - mean_latency);
  }
  const double slope = xy / xx;
  const double standard_error = std::sqrt(std::max(yy - (slope * xy), 0.0) / (count - 2) / xx);
  return slope > kFastestGrowth && slope > 3 * standard_error;
}

// A reply of one token has no time per token, and so keeps that limit. That must be the exception.
bool IsMeasured(const LatencyLimit& limit, LoadReport& report) {
  return 2 * std::ssize(report.times[limit.time]) >= report.succeeded;
}

// Returns why the limit was missed, or nothing if it was kept.
std::string JudgeLimit(std::span<const RequestTimes> requests, const LatencyLimit& limit,
                       LoadReport& report) {
  const std::vector<double>& times = report.times[limit.time];
  if (std::ssize(times) >= FewestRequests(limit))
    report.metrics.push_back({limit.metric(), Percentile(times, limit.percent), "s"});

  if (!IsMeasured(limit, report)) return "most replies had no " + limit.time + " to judge";
  const std::int64_t judged = report.requests;
  if (judged < FewestRequests(limit))
    return limit.metric() + " needs " + std::to_string(FewestRequests(limit)) + " requests";
  const std::int64_t late =
      std::ranges::count_if(requests, [&](const RequestTimes& each) { return Exceeds(each, limit); });
  if (late * 100 > judged * (100 - limit.percent))
    return std::to_string(late) + " of " + std::to_string(judged) + " requests missed " +
           FormatLatencyLimits({limit});
  report.confidence = std::min(report.confidence, BinomialTail(judged, 1 - (limit.percent / 100.0), late));
  return "";
}

void JudgeLimits(std::span<const RequestTimes> requests, bool overloaded, LoadReport& report) {
  report.confidence = 1;
  for (const LatencyLimit& limit : report.limits) {
    const std::string why = JudgeLimit(requests, limit, report);
    if (report.why_missed.empty()) report.why_missed = why;
  }
  const std::int64_t failed = report.requests - report.succeeded;
  if (static_cast<double>(failed) > kMostFailed * static_cast<double>(report.requests))
    report.why_missed =
        std::to_string(failed) + " of " + std::to_string(report.requests) + " requests failed";
  if (report.why_missed.empty() && overloaded) report.why_missed = "the queue kept growing";
  report.within_limits = report.why_missed.empty();
  if (!report.why_missed.empty())
    report.flags.push_back({"limits-missed", report.why_missed, "Lower the load, or find it with rate=max."});

  if (!std::ranges::all_of(report.limits, [&](const LatencyLimit& each) { return IsMeasured(each, report); }))
    return;
  const std::int64_t good = std::ranges::count_if(requests, [&](const RequestTimes& request) {
    return std::ranges::none_of(report.limits,
                                [&](const LatencyLimit& each) { return Exceeds(request, each); });
  });
  report.metrics.push_back({"goodput", static_cast<double>(good) / report.seconds, "requests/s"});
}

}  // namespace

std::vector<double> ArrivalTimes(std::int64_t count, double rate, bool poisson, std::uint64_t seed) {
  // The standard's distributions differ between libraries, and its engines do not.
  std::mt19937_64 random(seed);
  std::vector<double> times(count);
  double total = 0;
  for (double& time : times) {
    time = total;
    total += poisson ? -std::log1p(-static_cast<double>(random() >> 11) * 0x1p-53) : 1;
  }
  const double scale = count > 1 ? static_cast<double>(count - 1) / rate / times.back() : 0;
  for (double& time : times) time *= scale;
  return times;
}

std::int64_t RequestsAtRate(double rate, std::optional<double> duration, double typical_latency,
                            const LatencyLimits& limits) {
  const double seconds = duration.value_or(std::max(kShortestLoad, kLatenciesInALoad * typical_latency));
  const double count = std::min(std::ceil(rate * seconds), static_cast<double>(kMostRequestsOfALoad));
  return std::max({static_cast<std::int64_t>(count), FewestRequests(limits), duration ? 2 : kFewestInALoad});
}

LoadReport SummarizeLoad(std::span<const RequestTimes> requests, const LatencyLimits& limits,
                         bool open_loop) {
  LoadReport report{.limits = limits, .requests = std::ssize(requests)};
  const bool any_succeeded = std::ranges::any_of(requests, &RequestTimes::succeeded);
  for (const RequestTimes& request : requests) {
    // One request that hangs until its timeout must not stretch the time that all rates are divided by.
    const bool counts = request.succeeded || !any_succeeded;
    report.seconds = std::max(report.seconds, request.due + (counts ? request.latency : 0));
    if (!request.succeeded) continue;
    ++report.succeeded;
    report.times["latency"].push_back(request.latency);
    if (request.ttft) report.times["ttft"].push_back(*request.ttft);
    if (request.tpot) report.times["tpot"].push_back(*request.tpot);
  }
  const auto count = static_cast<double>(report.requests);
  const auto succeeded = static_cast<double>(report.succeeded);
  // n requests have n - 1 gaps between them. Without the last gap, a rate could exceed the one that was sent.
  if (open_loop && count > 1)
    report.seconds = std::max(report.seconds, requests.back().due * count / (count - 1));
  report.metrics = {{"requests", count, "count"},
                    {"request_rate", succeeded / report.seconds, "requests/s"},
                    {"error_rate", (count - succeeded) / count, "fraction"}};
  if (report.succeeded > 0) report.median_latency = Percentile(report.times["latency"], 50);

  const bool overloaded = open_loop && KeepsGrowing(requests);
  if (overloaded) {
    report.flags.push_back(
        {"overloaded", "requests came faster than they were served, so a longer load would be slower still",
         "Lower the rate."});
  } else if (report.seconds < kFewestLatencies * report.median_latency) {
    report.flags.push_back({"short-load",
                            "the load lasted " + FormatLatency(report.seconds) + " and a request " +
                                FormatLatency(report.median_latency) + ", so its start and end weigh heavily",
                            "Raise requests."});
  }
  if (!limits.empty()) JudgeLimits(requests, overloaded, report);
  return report;
}

double Percentile(std::vector<double> values, int percent) {
  const auto rank = values.begin() + (((std::ssize(values) * percent) + 99) / 100) - 1;
  std::ranges::nth_element(values, rank);
  return *rank;
}

}  // namespace regatta
