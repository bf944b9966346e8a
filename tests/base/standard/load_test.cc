#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "base/standard/load.h"
#include "base/standard/rate_search.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::HasSubstr;

// A server that takes one request at a time, each for the same time.
std::vector<RequestTimes> Queue(const std::vector<double>& arrivals, double service) {
  std::vector<RequestTimes> requests;
  double free_at = 0;
  for (const double due : arrivals) {
    free_at = std::max(free_at, due) + service;
    requests.push_back({.due = due, .succeeded = true, .latency = free_at - due});
  }
  return requests;
}

double MetricNamed(const std::vector<LoadMetric>& metrics, const std::string& name) {
  const auto found = std::ranges::find(metrics, name, &LoadMetric::name);
  return found == metrics.end() ? NAN : found->value;
}

RateSearch SearchQueue(double first_rate, double service, const std::string& limits, std::int64_t requests) {
  const auto measure = [&](double rate) {
    return SummarizeLoad(Queue(ArrivalTimes(requests, rate, true, 1), service), ParseLatencyLimits(limits),
                         true);
  };
  return SearchForHighestRate(first_rate, std::nullopt, measure, [](const LoadReport&) {});
}

TEST(LatencyLimits, HaveOneSpelling) {
  EXPECT_EQ(FormatLatencyLimits(ParseLatencyLimits(" TTFT_p99 <= 2000 ms, tpot_p95<0.1s,")),
            "tpot_p95<100ms,ttft_p99<2s");
  EXPECT_EQ(FewestRequests(ParseLatencyLimits("ttft_p50<1s,tpot_p95<1s")), 20);
  EXPECT_REFUSED(ParseLatencyLimits("ttft_p99<2"), "has a unit");
  EXPECT_REFUSED(ParseLatencyLimits("ttft_p99>2s"), "write it like");
  EXPECT_REFUSED(ParseLatencyLimits("ttft_p99.9<2s"), "p50 to p99");
  EXPECT_REFUSED(ParseLatencyLimits("power_p99<2s"), "ttft, tpot or latency");
  EXPECT_REFUSED(ParseLatencyLimits("ttft_p99<2s,ttft_p99<3s"), "two limits");
}

TEST(Load, PoissonGapsAreExponentialAndEndOnTime) {
  const std::vector<double> times = ArrivalTimes(10'001, 50, true, 3);
  EXPECT_DOUBLE_EQ(times.back(), 200);
  double longer_than_the_mean = 0;
  for (std::size_t i = 1; i < times.size(); ++i)
    longer_than_the_mean += times[i] - times[i - 1] > 0.02 ? 1e-4 : 0;
  EXPECT_NEAR(longer_than_the_mean, std::exp(-1), 0.015);
}

TEST(Load, GoodputCountsTheRequestsThatKeepEveryLimit) {
  const std::vector<RequestTimes> requests = {{.succeeded = true, .latency = 1, .ttft = 0.1, .tpot = 0.01},
                                              {.succeeded = true, .latency = 1, .ttft = 0.1},
                                              {.succeeded = true, .latency = 1, .ttft = 0.9, .tpot = 0.01},
                                              {.succeeded = true, .latency = 2, .ttft = 0.1, .tpot = 0.09},
                                              {.succeeded = false, .latency = 0.01}};
  const LoadReport report =
      SummarizeLoad(requests, ParseLatencyLimits("ttft_p50<500ms,tpot_p50<50ms"), false);
  EXPECT_EQ(MetricNamed(report.metrics, "request_rate"), 2);
  EXPECT_EQ(MetricNamed(report.metrics, "goodput"), 1);
  EXPECT_EQ(report.why_missed, "1 of 5 requests failed");
}

TEST(Load, OneOddRequestSpoilsNeitherItsLimitsNorItsRate) {
  std::vector<RequestTimes> requests = Queue(ArrivalTimes(100, 10, false, 0), 0.05);
  for (RequestTimes& request : requests) request.tpot = 0.01;
  requests[3].tpot.reset();
  requests[5] = {.due = 0.5, .succeeded = false, .latency = 600};
  const LoadReport report = SummarizeLoad(requests, ParseLatencyLimits("tpot_p99<1s"), true);
  EXPECT_EQ(report.within_limits, true);
  EXPECT_NEAR(MetricNamed(report.metrics, "request_rate"), 9.9, 1e-9);

  for (RequestTimes& request : requests) request.tpot.reset();
  EXPECT_EQ(SummarizeLoad(requests, ParseLatencyLimits("tpot_p99<1s"), true).why_missed,
            "most replies had no tpot to judge");
}

TEST(Load, IsSureOnlyFromEnoughRequests) {
  const auto confidence = [](std::int64_t count) {
    return SummarizeLoad(Queue(ArrivalTimes(count, 1, false, 0), 0.1), ParseLatencyLimits("latency_p99<1s"),
                         true)
        .confidence;
  };
  EXPECT_NEAR(confidence(100), 1 - std::pow(0.99, 100), 1e-9);
  EXPECT_GT(confidence(300), 0.95);
}

// In an M/D/1 queue, a request waits for nothing with the chance 1 - utilisation.
TEST(RateSearch, FindsTheRateThatQueueingTheoryGivesFromAboveAndBelow) {
  for (const double first_rate : {1.0, 300.0}) {
    const RateSearch search = SearchQueue(first_rate, 0.01, "latency_p50<10.001ms", 20'000);
    EXPECT_LT(MetricNamed(search.metrics, "max_rate"), 51);
    EXPECT_GT(MetricNamed(search.metrics, "missed_rate"), 49);
    EXPECT_LE(MetricNamed(search.metrics, "missed_rate"), 1.05 * MetricNamed(search.metrics, "max_rate"));
  }
}

TEST(RateSearch, DoesNotPassTheCapacityUnderALimitThatAShortQueueKeeps) {
  const RateSearch search = SearchQueue(10, 0.01, "latency_p99<1min", 1000);
  EXPECT_NEAR(MetricNamed(search.metrics, "max_rate"), 100, 10);
  EXPECT_THAT(search.summary, HasSubstr("the queue kept growing"));
}

TEST(RateSearch, SaysSoIfNoRateKeepsTheLimits) {
  const RateSearch search = SearchQueue(80, 0.01, "latency_p90<5ms", 20);
  EXPECT_FALSE(search.found);
  EXPECT_THAT(search.summary, HasSubstr("no rate kept the limits; even at 10 requests/s, 20 of 20 requests "
                                        "missed latency_p90<5ms; latency_p90 was "));
}

}  // namespace
}  // namespace regatta
