#include <random>

#include "core/metrics/summary.h"
#include "core/results/flags.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

v1::Result Summary(const std::string& steps) {
  v1::Result result;
  Summarize(FromText<v1::Steps>(steps), result);
  return result;
}

TEST(Summary, LeavesWarmUpOutOfBothTheTimeAndTheCount) {
  const std::string steps = "seconds: [30, 20, 1, 1, 1] work: [100, 100, 100, 100, 100] ";
  EXPECT_EQ(Summary(steps + "warmup: 3").metrics().at("throughput").value(), 100);
  EXPECT_REFUSED(Summary(steps + "warmup: 5"), "no measured steps");
  EXPECT_REFUSED(Summary(steps + "warmup: 6"), "no measured steps");
}

TEST(Summary, DividesTotalWorkByTotalTimeInsteadOfAveragingRates) {
  EXPECT_EQ(Summary("seconds: [1, 3] work: [10, 10]").metrics().at("throughput").value(), 5);
}

TEST(Summary, RefusesStepsThatCannotHaveHappened) {
  EXPECT_REFUSED(Summary("seconds: [0] work: [1]"), "not a positive number");
  EXPECT_REFUSED(Summary("seconds: [1] work: [nan]"), "not a positive number");
  EXPECT_REFUSED(Summary("seconds: [1, 1] work: [1]"), "2 times, 1 amounts");
}

TEST(Summary, GivesOnlyThePercentilesThatItHasStepsFor) {
  v1::Steps steps;
  for (int i = 100; i >= 1; --i) {
    steps.add_seconds(i);
    steps.add_work(1);
  }
  v1::Result hundred;
  Summarize(steps, hundred);
  EXPECT_EQ(hundred.metrics().at("latency_p50").value(), 50);
  EXPECT_EQ(hundred.metrics().at("latency_p99").value(), 99);

  steps.set_warmup(80);
  v1::Result twenty;
  Summarize(steps, twenty);
  EXPECT_EQ(twenty.metrics().at("latency_p90").value(), 18);
  EXPECT_FALSE(twenty.metrics().contains("latency_p99"));
  EXPECT_FALSE(Summary("seconds: [1, 1] work: [1, 1] pooled: true").metrics().contains("latency_p50"));
}

TEST(Summary, TakesLatenciesThatWereTimedApartForNothingButThePercentiles) {
  for (const std::string pooled : {"true", "false"}) {
    const v1::Result result =
        Summary("seconds: [2, 2] work: [100, 100] latencies: [0.5, 0.25] pooled: " + pooled);
    EXPECT_EQ(result.metrics().at("throughput").value(), 50);
    EXPECT_EQ(result.metrics().at("latency_p50").value(), 0.25);
  }
  EXPECT_FALSE(Summary("latencies: [1, 2]").metrics().contains("throughput"));
  EXPECT_REFUSED(Summary("seconds: [1] work: [1] latencies: [0]"), "a latency is not a positive number");
}

TEST(Interval, OfAMeanUsesStudentsT) {
  EXPECT_NEAR(*EstimateMean(std::vector{9.0, 10.0, 11.0}).margin, 4.303 / std::sqrt(3), 1e-9);
  EXPECT_FALSE(EstimateMean(std::vector{1.0}).margin);
  std::vector values(21, 0.0);
  values[0] = 21;  // A standard error of 1.
  EXPECT_NEAR(*EstimateMean(values).margin, 2.086, 1e-3);
}

TEST(Interval, OfARateCoversTheTruthWhenStepsAreCorrelated) {
  std::mt19937 random(7);
  std::normal_distribution noise(0.0, 0.01);
  const std::vector work(2000, 1.0);
  int covered = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> seconds(work.size());
    double drift = 0;
    for (double& each : seconds) each = 1 + (drift = (0.9 * drift) + noise(random));
    const Estimate rate = EstimateRate(work, seconds);
    covered += std::abs(rate.value - 1) <= *rate.margin ? 1 : 0;
  }
  // Treating the steps as independent would cover about 140.
  EXPECT_GE(covered, 365);
  EXPECT_LE(covered, 394);
}

std::vector<std::string> Flags(const HostConditions& conditions,
                               const std::map<std::string, std::string>& environment,
                               const std::string& throughput = "value: 100 low: 99 high: 101") {
  v1::Result result;
  (*result.mutable_metrics())["throughput"] = FromText<v1::Metric>(throughput);
  result.mutable_environment()->insert(environment.begin(), environment.end());
  AddFlags(conditions, result);
  std::vector<std::string> names;
  for (const v1::Flag& flag : result.flags()) names.push_back(flag.name());
  return names;
}

TEST(Flags, NameEachReasonForDoubt) {
  using testing::ElementsAre;
  EXPECT_THAT(Flags({}, {{"math_kernel", "Zen"}, {"cpu_capability", "AVX2"}, {"threads", "1"}}),
              ElementsAre());
  EXPECT_THAT(Flags({}, {{"math_kernel", "Haswell"}, {"cpu_capability", "AVX512"}}),
              ElementsAre("slow-math-library"));
  EXPECT_THAT(Flags({.usable_cpus = 4}, {{"threads", "2"}, {"workers", "3"}}), ElementsAre("oversubscribed"));
  EXPECT_THAT(Flags({.throttled_periods = 1}, {}), ElementsAre("throttled"));
  EXPECT_THAT(Flags({}, {}, "value: 100 low: 80 high: 120"), ElementsAre("unsteady"));
  EXPECT_THAT(Flags({}, {}, "value: 100"), ElementsAre("few-steps"));
}

}  // namespace
}  // namespace regatta
