#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/watch/detector.h"
#include "core/watch/differences.h"
#include "core/watch/outliers.h"
#include "core/watch/series_values.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

using enum WatchEvent;

class DetectorTest : public testing::Test {
 protected:
  // About 1% of noise.
  DetectorTest() {
    for (int night = 0; night < 20; ++night) Tick(0.007 * ((night % 5) - 2));
  }

  WatchEvent Tick(double level, bool doubtful = false) {
    return Observe(watch, {.level = level, .doubtful = doubtful}, 0.02);
  }
  WatchEvent Rerun(double level) { return Observe(watch, {.level = level, .rerun = true}, 0.02); }

  v1::Watch watch;
};

TEST_F(DetectorTest, OneBadRunThatRerunsDoNotRepeatIsForgotten) {
  EXPECT_EQ(Tick(0.5), kRerun);
  EXPECT_EQ(Rerun(0.01), kNone);
  EXPECT_EQ(Tick(0), kJoinedBaseline);
  EXPECT_NEAR(UsualLevel(watch), 0, 1e-9);
}

TEST_F(DetectorTest, ALargeChangeIsConfirmedOnceAndClosesWhenItIsBack) {
  EXPECT_EQ(Tick(0.5), kRerun);
  EXPECT_EQ(Rerun(0.5), kConfirmed);
  for (int night = 0; night < 100; ++night) ASSERT_EQ(Tick(0.5), kNone);
  EXPECT_EQ(Tick(0), kNone);
  EXPECT_EQ(Tick(0), kRecovered);
}

TEST_F(DetectorTest, DisturbedRerunsConfirmNothingUntilTheNextNightIsWorseToo) {
  EXPECT_EQ(Tick(0.5), kRerun);
  EXPECT_EQ(Observe(watch, {.level = 0.5, .doubtful = true, .disturbed = true, .rerun = true}, 0.02), kNone);
  const v1::Watch likely = watch;
  EXPECT_EQ(Tick(0), kJoinedBaseline);
  watch = likely;
  EXPECT_EQ(Tick(0.5), kConfirmed);
}

TEST_F(DetectorTest, AChangeOfDirectionStartsANewBaseline) {
  EXPECT_EQ(Observe(watch, {.level = 9, .better = Better::kLower}, 0.02), kJoinedBaseline);
  EXPECT_EQ(watch.baseline_size(), 1);
}

TEST_F(DetectorTest, ASmallChangeMustLastASecondNight) {
  EXPECT_EQ(Tick(0.05), kRerun);
  EXPECT_EQ(Rerun(0.05), kNone);
  const v1::Watch likely = watch;
  EXPECT_EQ(Tick(0.05), kConfirmed);
  watch = likely;
  EXPECT_EQ(Tick(0), kJoinedBaseline);
}

TEST_F(DetectorTest, AnAcceptedLevelIsTheBaseline) {
  Tick(0.5);
  Rerun(0.5);
  Accept(watch);
  EXPECT_EQ(Tick(0.5), kJoinedBaseline);
  EXPECT_EQ(Tick(0.7), kRerun);
}

TEST_F(DetectorTest, AnImprovementIsNoFindingButLosingItIs) {
  for (int night = 0; night < 5; ++night) ASSERT_NE(Tick(-0.5), kRerun);
  EXPECT_EQ(Tick(0), kRerun);
}

TEST_F(DetectorTest, FlaggedResultsJoinTheBaselineOnlyIfFiveComeInARow) {
  for (int night = 0; night < 10; ++night) Tick(night % 5 == 4 ? 0 : 0.01, /*doubtful=*/night % 5 != 4);
  EXPECT_EQ(watch.baseline_size(), 22);
  for (int night = 0; night < 10; ++night) Tick(-0.5, /*doubtful=*/true);
  EXPECT_NEAR(UsualLevel(watch), 0, 1e-9);
  for (int night = 0; night < 5; ++night) Tick(0.01, /*doubtful=*/true);
  EXPECT_EQ(watch.baseline_size(), 27);
}

TEST_F(DetectorTest, ANoisySeriesNeedsMore) {
  watch.Clear();
  for (const double level : {0.0, 0.1, -0.1, 0.05, -0.05}) Tick(level);
  EXPECT_EQ(Tick(0.1), kJoinedBaseline);
}

TEST_F(DetectorTest, AChangeOfTimingStartsANewBaselineInAnyPhase) {
  const v1::Watch usual = watch;
  Tick(0.5);
  const v1::Watch suspect = watch;
  ASSERT_EQ(Rerun(0.5), kConfirmed);
  const v1::Watch confirmed = watch;
  for (const v1::Watch& start : {usual, suspect, confirmed}) {
    for (const double level : {0.0, 1.0}) {
      watch = start;
      EXPECT_EQ(Observe(watch, {.level = level, .rerun = true, .timing = "windows"}, 0.02), kNone);
      for (int night = 0; night < 6; ++night)
        ASSERT_EQ(Observe(watch, {.level = level, .timing = "windows"}, 0.02), kJoinedBaseline);
      EXPECT_EQ(Observe(watch, {.level = level + 0.5, .timing = "windows"}, 0.02), kRerun);
    }
  }
}

v1::Run MeasuredWithClock(const std::string& machine, double throughput, int clock = 1400,
                          const std::string& driver = "550") {
  return FromText<v1::Run>(fmt::format(R"(machine: "{}" task {{ workload: "gemm" device: "cuda" }} result {{
      metrics {{ key: "throughput" value {{ value: {} unit: "GFLOP/s" }} }} environment {{ key: "driver" value: "{}" }}
      devices {{ name: "cuda:0" model: "A100" metrics {{ key: "clock" value {{ value: {} unit: "MHz" }} }} }} }})",
                                       machine, throughput, driver, clock));
}

TEST(SeriesValues, WorseIsALowerRateOrALongerTime) {
  EXPECT_GT(ToLevel(90, Better::kHigher), ToLevel(100, Better::kHigher));
  EXPECT_GT(ToLevel(110, Better::kLower), ToLevel(100, Better::kLower));
}

TEST(SeriesValues, AreDisturbedIfMostRepeatsHadANeighbour) {
  std::vector runs(3, MeasuredWithClock("a", 10));
  for (v1::Run& run : runs) run.mutable_result()->add_flags()->set_name("slow-math-library");
  EXPECT_FALSE(ExtractSeriesValues(runs).at(0).observation.disturbed);
  for (const int i : {1, 2}) runs[i].mutable_result()->add_flags()->set_name("noisy-neighbour");
  EXPECT_TRUE(ExtractSeriesValues(runs).at(0).observation.disturbed);
}

TEST(SeriesValues, IncludeAUsersMetricOnlyIfItStatesAWayThatIsBetter) {
  std::vector runs = {MeasuredWithClock("a", 10)};
  runs[0].mutable_result()->MergeFrom(
      FromText<v1::Result>(R"(metrics { key: "errors" value { value: 2 better: "lower" } }
      metrics { key: "size" value { value: 2 better: "neither" } } metrics { key: "wait" value { value: 2 unit: "s" } })"));
  const std::vector<SeriesValue> found = ExtractSeriesValues(runs);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[1].metric, "errors");
  EXPECT_EQ(found[1].observation.better, Better::kLower);
}

TEST(SeriesValues, RepeatsGiveTheMedianOfThoseWithoutAFlag) {
  std::vector runs = {MeasuredWithClock("a", 10), MeasuredWithClock("a", 100), MeasuredWithClock("a", 104),
                      MeasuredWithClock("a", 101)};
  runs[0].mutable_result()->add_flags()->set_name("throttled");
  const std::vector<SeriesValue> series_values = ExtractSeriesValues(runs);
  ASSERT_EQ(series_values.size(), 1U);
  EXPECT_EQ(series_values[0].run, &runs[3]);
  EXPECT_FALSE(series_values[0].observation.doubtful);
}

TEST(SeriesValues, RepeatsCountOnlyIfTimedLikeTheLastAndAnAccuracyFollowsNoTiming) {
  std::vector runs = {MeasuredWithClock("a", 10), MeasuredWithClock("a", 10), MeasuredWithClock("a", 100)};
  (*runs[2].mutable_result()->mutable_environment())["timing"] = "windows";
  (*runs[2].mutable_result()->mutable_metrics())["val_accuracy"].set_value(0.9);
  const std::vector<SeriesValue> series_values = ExtractSeriesValues(runs);
  EXPECT_EQ(series_values.at(0).run, &runs[2]);
  EXPECT_EQ(series_values.at(0).observation.timing, "windows");
  EXPECT_EQ(series_values.at(1).observation.timing, "");
}

TEST(SeriesValues, APointThatIsAlwaysLaunchBoundCanStillGetABaseline) {
  std::vector runs = {MeasuredWithClock("a", 10)};
  runs[0].mutable_result()->add_flags()->set_name("launch-bound");
  EXPECT_FALSE(ExtractSeriesValues(runs).at(0).observation.doubtful);
  runs[0].mutable_result()->add_flags()->set_name("throttled");
  EXPECT_TRUE(ExtractSeriesValues(runs).at(0).observation.doubtful);
}

TEST(OutliersTest, NamesTheSlowCardAmongItsPeersWithEvidence) {
  const std::vector runs = {
      MeasuredWithClock("a", 100),         MeasuredWithClock("b", 101),
      MeasuredWithClock("slow", 80, 1100), MeasuredWithClock("c", 99),
      MeasuredWithClock("fast", 102),      MeasuredWithClock("other driver", 50, 1400, "470")};
  const OutlierSearch search = FindOutliers(runs);
  ASSERT_EQ(search.outliers.size(), 1U);
  EXPECT_EQ(search.outliers[0].run->machine(), "slow");
  EXPECT_NEAR(search.outliers[0].usual, 100.5, 0.01);
  EXPECT_EQ(search.outliers[0].evidence.at(0).name(), "clock");
  EXPECT_EQ(search.without_peers, 1);
}

TEST(OutliersTest, TwoBadCardsDoNotHideEachOtherAndAFewPercentIsNone) {
  std::vector runs = {MeasuredWithClock("x", 60), MeasuredWithClock("y", 61), MeasuredWithClock("z", 97)};
  for (int i = 0; i < 5; ++i) runs.push_back(MeasuredWithClock(std::to_string(i), 100 + (0.1 * i)));
  EXPECT_EQ(FindOutliers(runs).outliers.size(), 2U);
}

TEST(DifferencesTest, AnExplanationHasTheSoftwareTheClocksAndTheOperators) {
  v1::Result before = MeasuredWithClock("a", 100).result();
  v1::Result after = MeasuredWithClock("a", 80, 1100, "570").result();
  before.MergeFrom(
      FromText<v1::Result>("cost_centres { name: 'mm' seconds: 1 } cost_centres { name: 'add' seconds: 1 }"));
  after.MergeFrom(
      FromText<v1::Result>("cost_centres { name: 'mm' seconds: 2 } cost_centres { name: 'add' seconds: 1 } "
                           "flags { name: 'throttled' }"));
  v1::Change change;
  Explain(before, after, change);
  const auto named = [](const char* name) { return testing::Property(&v1::Difference::name, name); };
  EXPECT_THAT(change.differences(),
              testing::ElementsAre(named("driver"), named("throttled"), named("clock")));
  EXPECT_THAT(change.operators(), testing::ElementsAre(named("mm")));
  EXPECT_EQ(CauseOf(before, after), "driver: 550 to 570");
}

TEST(DifferencesTest, AnotherTunedChoiceIsACauseButItsFirstAppearanceIsNot) {
  const auto tuned = [](const std::string& choice) {
    v1::Result result;
    (*result.mutable_environment())["tuned_as"] = choice;
    return result;
  };
  EXPECT_EQ(CauseOf({}, tuned("fused")), "");
  EXPECT_EQ(CauseOf(tuned("compiled"), tuned("fused")), "tuned_as: compiled to fused");
}

}  // namespace
}  // namespace regatta
