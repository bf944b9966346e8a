#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>

#include "core/history/check.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

using JobRepeats = std::vector<double>;

v1::Run RunWithValue(std::int64_t job, double value, const char* unit = "images/s") {
  v1::Run run;
  run.set_job_id(job);
  run.set_state(v1::RUN_STATE_SUCCEEDED);
  SetValue(*run.mutable_result(), "throughput", value, unit);
  return run;
}

PointToCheck PointWithHistory(const std::vector<JobRepeats>& history, const JobRepeats& own) {
  PointToCheck point{.metrics = {"throughput"}};
  for (std::int64_t job = 0; const JobRepeats& repeats : history) {
    ++job;
    for (const double value : repeats) point.baseline.push_back(RunWithValue(job, value));
  }
  for (const double value : own) point.runs.push_back(RunWithValue(1000, value));
  return point;
}

// Jobs of one repeat that lie within 1% of a level.
std::vector<JobRepeats> SteadyJobs(int count, double level, std::vector<JobRepeats> earlier = {}) {
  for (int i = 0; i < count; ++i) earlier.push_back({level * (1 + (0.005 * ((i % 3) - 1)))});
  return earlier;
}

v1::PointCheck CheckOne(PointToCheck point) { return CheckPoints({std::move(point)}, 0.03).at(0); }

std::string VerdictFor(const std::vector<JobRepeats>& history, const JobRepeats& own) {
  return CheckOne(PointWithHistory(history, own)).verdict();
}

// How many of some seeded jobs fail the gate. Each has 20 points of 3 repeats, and its own history of 30
// jobs.
int FailuresAmong(int jobs, double noise, double loss_in_one_point) {
  std::mt19937_64 generator(21);
  std::lognormal_distribution<double> scatter(0, noise);
  const auto repeats = [&](double level) {
    return JobRepeats{level * scatter(generator), level * scatter(generator), level * scatter(generator)};
  };
  int failures = 0;
  for (int job = 0; job < jobs; ++job) {
    std::vector<PointToCheck> points;
    for (int point = 0; point < 20; ++point) {
      std::vector<JobRepeats> history(30);
      std::ranges::generate(history, [&] { return repeats(100); });
      points.push_back(PointWithHistory(history, repeats(point == 7 ? 100 * (1 - loss_in_one_point) : 100)));
    }
    failures += GateStatus(CheckPoints(std::move(points), 0.03), {});
  }
  std::cout << failures << " of " << jobs << " jobs failed at a noise of " << noise << " and a loss of "
            << loss_in_one_point << "\n";
  return failures;
}

TEST(CheckTest, AMetricWhoseDirectionWasTurnedHasNoBaseline) {
  PointToCheck point = PointWithHistory(SteadyJobs(10, 100), {50});
  point.metrics = {"score"};
  for (const auto& [runs, better] : {std::pair(&point.baseline, "higher"), {&point.runs, "lower"}}) {
    for (v1::Run& run : *runs) {
      v1::Metric& score = (*run.mutable_result()->mutable_metrics())["score"];
      score.set_value(run.result().metrics().at("throughput").value());
      score.set_better(better);
    }
  }
  EXPECT_EQ(CheckOne(point).verdict(), "no-baseline");
}

TEST(CheckTest, NoiseFailsAtMostOneJobInAHundred) {
  EXPECT_LE(FailuresAmong(300, 0.01, 0), 3);
  EXPECT_LE(FailuresAmong(1000, 0.05, 0), 10);
}

TEST(CheckTest, ALossOfFivePercentInOnePointIsCaughtNineteenTimesInTwenty) {
  EXPECT_GE(FailuresAmong(200, 0.01, 0.05), 190);
}

TEST(CheckTest, GivesTheLossAsAShareOfTheBaseline) {
  const v1::PointCheck check = CheckOne(PointWithHistory({{100}, {100}, {100}}, {70, 80, 95}));
  EXPECT_EQ(check.verdict(), "slower");
  EXPECT_NEAR(check.loss(), 0.2, 1e-9);
  EXPECT_NEAR(check.baseline(), 100, 1e-9);
  EXPECT_EQ(check.baseline_jobs(), 3);
}

TEST(CheckTest, AClearLossWithinTheLimitPassesAndAGainIsFaster) {
  EXPECT_EQ(VerdictFor({{100}, {100}, {100}}, {98}), "ok");
  EXPECT_EQ(VerdictFor(SteadyJobs(10, 100), {120}), "faster");
  EXPECT_EQ(VerdictFor(SteadyJobs(10, 100), {0}), "slower");
}

TEST(CheckTest, NoiseThatCouldHideALossIsNeverOk) {
  EXPECT_EQ(VerdictFor({{100}, {110}, {90}, {105}, {95}}, {100}), "inconclusive");
}

TEST(CheckTest, AStepInTheBaselineMovesItsLevel) {
  EXPECT_EQ(VerdictFor(SteadyJobs(3, 150, SteadyJobs(27, 100)), {120}), "slower");
  EXPECT_EQ(VerdictFor(SteadyJobs(2, 80, SteadyJobs(28, 100)), {80}), "ok");
}

TEST(CheckTest, OneWildJobDoesNotBlindTheGate) {
  EXPECT_EQ(VerdictFor(SteadyJobs(10, 100, SteadyJobs(1, 30, SteadyJobs(19, 100))), {90}), "slower");
  EXPECT_EQ(VerdictFor(SteadyJobs(1, 100, SteadyJobs(1, 30, SteadyJobs(28, 100))), {90}), "slower");
}

TEST(CheckTest, AChangeInOnlyTheNewestJobLeavesTheAnswerOpen) {
  const std::vector<JobRepeats> history = SteadyJobs(1, 80, SteadyJobs(20, 100));
  EXPECT_EQ(VerdictFor(history, {80}), "inconclusive");
  EXPECT_EQ(VerdictFor(history, {100}), "ok");
  EXPECT_EQ(VerdictFor(history, {60}), "slower");
}

TEST(CheckTest, OneJobIsABaselineOnlyForALossThatItsRepeatsProve) {
  EXPECT_EQ(VerdictFor({{100, 101, 99}}, {100, 100, 100}), "no-baseline");
  EXPECT_EQ(VerdictFor({{100, 101, 99}}, {50, 51, 49}), "slower");
}

TEST(CheckTest, ConvertsUnitsAndKnowsThatATimeIsBetterLower) {
  PointToCheck point{.runs = {RunWithValue(9, 0.12, "s")}, .metrics = {"throughput"}};
  for (const int job : {1, 2, 3}) point.baseline.push_back(RunWithValue(job, 100, "ms"));
  const v1::PointCheck check = CheckOne(point);
  EXPECT_EQ(check.verdict(), "slower");
  EXPECT_NEAR(check.loss(), 0.2, 1e-9);
}

TEST(CheckTest, JobsTimedInAnotherWayAreNoBaseline) {
  PointToCheck point = PointWithHistory(SteadyJobs(10, 100), {50});
  (*point.runs[0].mutable_result()->mutable_environment())["timing"] = "windows";
  EXPECT_EQ(CheckOne(point).verdict(), "no-baseline");
}

TEST(CheckTest, AMissingMetricOrAFailedRepeatFailsEvenWhenNoBaselineIsAllowed) {
  PointToCheck without_metric = PointWithHistory(SteadyJobs(10, 100), {100});
  without_metric.runs[0].mutable_result()->clear_metrics();
  PointToCheck with_failure = PointWithHistory({}, {100});
  with_failure.runs.emplace_back().set_state(v1::RUN_STATE_FAILED);
  for (const PointToCheck& point : {without_metric, with_failure})
    EXPECT_EQ(GateStatus(CheckPoints({point}, 0.03), {.allow_no_baseline = true}), 1);
}

}  // namespace
}  // namespace regatta
