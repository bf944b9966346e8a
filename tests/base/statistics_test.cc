// Properties that hold for any sample.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/robust_statistics.h"
#include "base/standard/interval.h"

namespace regatta {
namespace {

class StatisticsProperty : public testing::Test {
 protected:
  std::vector<double> Sample(std::size_t size) {
    std::vector<double> values(size);
    std::ranges::generate(values, [&] { return std::normal_distribution(100.0, 10.0)(random); });
    return values;
  }

  std::mt19937 random{9};
};

TEST_F(StatisticsProperty, EstimatesFollowAChangeOfUnitAndIgnoreOrder) {
  for (std::size_t size = 2; size < 60; ++size) {
    const std::vector<double> values = Sample(size);
    std::vector<double> moved = values;
    for (double& value : moved) value = 7 - (3 * value);
    std::ranges::shuffle(moved, random);
    EXPECT_NEAR(EstimateMean(moved).value, 7 - (3 * EstimateMean(values).value), 1e-9);
    EXPECT_NEAR(*EstimateMean(moved).margin, 3 * *EstimateMean(values).margin, 1e-9);
    EXPECT_NEAR(Median(moved), 7 - (3 * Median(values)), 1e-9);
    EXPECT_NEAR(RobustSpread(moved), 3 * RobustSpread(values), 1e-9);
  }
}

TEST_F(StatisticsProperty, AnIntervalCoversTheTruthNineteenTimesInTwentyAtAnySize) {
  constexpr int kTrials = 2000;
  for (const int size : {2, 3, 5, 11, 12, 30}) {
    int covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Estimate mean = EstimateMean(Sample(size));
      if (std::abs(mean.value - 100) <= *mean.margin) ++covered;
    }
    EXPECT_NEAR(covered, 0.95 * kTrials, 0.02 * kTrials) << size;
  }
}

TEST_F(StatisticsProperty, RobustEstimatesDoNotCareHowWildAFifthOfTheValuesAre) {
  for (std::size_t size = 10; size < 60; ++size) {
    std::vector<double> wild = Sample(size);
    std::vector<double> wilder = wild;
    std::fill_n(wild.begin(), size / 5, 1e3);
    std::fill_n(wilder.begin(), size / 5, 1e12);
    EXPECT_EQ(Median(wild), Median(wilder));
    EXPECT_EQ(RobustSpread(wild), RobustSpread(wilder));
  }
}

TEST_F(StatisticsProperty, ARateThatNeverVariesHasNoMarginHoweverUnevenTheSteps) {
  for (std::size_t size = 5; size < 60; ++size) {
    const std::vector<double> seconds = Sample(size);
    std::vector<double> work = seconds;
    for (double& each : work) each *= 42;
    EXPECT_NEAR(EstimateRate(work, seconds).value, 42, 1e-9);
    EXPECT_NEAR(*EstimateRate(work, seconds).margin, 0, 1e-9);
  }
}

}  // namespace
}  // namespace regatta
