#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <random>

#include "core/compare/significance.h"
#include "tests/support/shared.h"

namespace regatta {
namespace {

// Step times in which nothing changes but the machine's mood, consumed in order.
class Machine {
 public:
  explicit Machine(std::vector<double> steps) : steps_(std::move(steps)) {}

  bool Has(double seconds) const {
    for (std::size_t i = next_; i < steps_.size() && seconds > 0; ++i) seconds -= steps_[i];
    return seconds <= 0;
  }

  // Adds the time and the number of the steps that fill so many seconds.
  void Work(double seconds, double slowdown, double& time, double& count) {
    for (const double end = time + seconds; time < end; ++count) time += slowdown * steps_.at(next_++);
  }

  double Rate(double seconds, double slowdown = 1) {
    double time = 0;
    double count = 0;
    Work(seconds, slowdown, time, count);
    return count / time;
  }

  // As the agent makes a pair: set-up, and then turns in the order ABBA.
  v1::Verdict::Pair Pair(double seconds, double slowdown, bool b_first) {
    Rate(seconds / 4);
    std::array<double, 2> time{};
    std::array<double, 2> count{};
    while (time[0] + time[1] < seconds) {
      for (const int turn : {0, 1, 1, 0}) {
        const int side = b_first ? 1 - turn : turn;
        Rate(0.001);
        Work(0.03, side == 1 ? slowdown : 1, time.at(side), count.at(side));
      }
    }
    v1::Verdict::Pair pair;
    pair.set_a(count[0] / time[0]);
    pair.set_b(count[1] / time[1]);
    return pair;
  }

 private:
  std::vector<double> steps_;
  std::size_t next_ = 0;
};

// Steps of 5 ms with a slow wander of 6%, quick noise of 5%, and a rare stall.
std::vector<double> Autocorrelated(double correlation) {
  std::mt19937 random(7);
  std::normal_distribution normal;
  std::vector<double> steps(1'000'000);
  for (double wander = 0; double& step : steps) {
    wander = (correlation * wander) + (0.06 * std::sqrt(1 - (correlation * correlation)) * normal(random));
    step = 0.005 * std::exp(wander + (0.05 * normal(random))) * (random() % 2000 == 0 ? 4 : 1);
  }
  return steps;
}

// 300 s of one unchanging product on a shared machine. Empty without REGATTA_SHARED.
std::vector<double> RealTrace() {
  std::ifstream file(SharedFile("data/timing/gemm-768-shared-vm-us.txt"));
  std::vector<double> steps;
  for (double microseconds = 0; file >> microseconds;) steps.push_back(microseconds / 1e6);
  return steps;
}

// The share of the trials, each needing so many seconds, that come true.
double Share(const std::vector<double>& steps, double seconds, const std::function<bool(Machine&)>& trial) {
  Machine machine(steps);
  double trials = 0;
  double hits = 0;
  for (; machine.Has(1.5 * seconds); ++trials) hits += trial(machine) ? 1 : 0;
  EXPECT_GE(trials, 8);
  return hits / trials;
}

// Without a margin, `equivalent` can hide no false alarm.
std::string Contest(Machine& machine, int pairs, double seconds, double slowdown, double margin = 0) {
  v1::Verdict verdict;
  verdict.set_margin(margin);
  for (int i = 0; i < pairs; ++i) *verdict.add_pairs() = machine.Pair(seconds, slowdown, i % 2 == 1);
  DecideVerdict(verdict);
  return verdict.answer();
}

class Verdicts : public testing::TestWithParam<double> {
 protected:
  void SetUp() override {
    steps = GetParam() < 0 ? RealTrace() : Autocorrelated(GetParam());
    if (steps.empty()) GTEST_SKIP() << "REGATTA_SHARED has no timing trace";
  }

  std::vector<double> steps;
};

TEST_P(Verdicts, OfAbSeldomCallIdenticalSidesDifferent) {
  for (const int pairs : {3, 10}) {
    EXPECT_LE(Share(steps, pairs * 0.5,
                    [&](Machine& machine) { return Contest(machine, pairs, 0.3, 1) != "inconclusive"; }),
              0.05);
  }
}

TEST_P(Verdicts, OfAbSeldomCallSidesEquivalentThatDifferByMoreThanTheMargin) {
  EXPECT_LE(Share(steps, 5,
                  [](Machine& machine) { return Contest(machine, 10, 0.3, 1.022, 0.02) == "equivalent"; }),
            0.05);
}

TEST_P(Verdicts, OfAbCatchThreePercent) {
  EXPECT_GE(Share(steps, 30, [](Machine& machine) { return Contest(machine, 16, 1.2, 1.03) == "slower"; }),
            0.9);
}

TEST_P(Verdicts, OfAbOnWholeRunsSeldomCallIdenticalCommandsDifferent) {
  const auto alarm = [](Machine& machine) {
    v1::Verdict verdict;
    for (int i = 0; i < 10; ++i) {
      const std::array rates = {machine.Rate(0.25), machine.Rate(0.25)};
      v1::Verdict::Pair& pair = *verdict.add_pairs();
      pair.set_a(rates.at(i % 2));
      pair.set_b(rates.at(1 - (i % 2)));
    }
    DecideVerdict(verdict);
    return verdict.answer() != "inconclusive";
  };
  EXPECT_LE(Share(steps, 6, alarm), 0.05);
}

TEST_P(Verdicts, OfCompareSeldomGiveAClearLeadToDriftAndDoGiveItToAGap) {
  const auto clear = [](int repeats, double slowdown) {
    return [=](Machine& machine) {
      std::vector<double> a(repeats);
      std::vector<double> b(repeats);
      for (double& rate : a) rate = machine.Rate(0.5);
      for (double& rate : b) rate = machine.Rate(0.5, slowdown);
      return ClearlyDiffer(a, b);
    };
  };
  for (const int repeats : {2, 3, 5, 10})
    EXPECT_LE(Share(steps, repeats, clear(repeats, 1)), 0.05) << repeats;
  EXPECT_GE(Share(steps, 5, clear(5, 2)), 0.9);
}

// The last is the real trace.
INSTANTIATE_TEST_SUITE_P(OnNoise, Verdicts, testing::Values(0.9, 0.999, -1));

v1::Verdict Judged(std::initializer_list<double> ratios) {
  v1::Verdict verdict;
  verdict.set_margin(0.02);
  for (const double ratio : ratios) {
    v1::Verdict::Pair& pair = *verdict.add_pairs();
    pair.set_a(50);
    pair.set_b(50 * ratio);
  }
  DecideVerdict(verdict);
  return verdict;
}

TEST(Verdict, FollowsFromItsInterval) {
  EXPECT_EQ(Judged({1.49, 1.5, 1.51}).answer(), "faster");
  EXPECT_EQ(Judged({0.949, 0.95, 0.951}).answer(), "slower");
  EXPECT_EQ(Judged({0.989, 0.99, 0.991}).answer(), "equivalent");
  EXPECT_EQ(Judged({0.9, 1, 1.1}).answer(), "inconclusive");
  EXPECT_EQ(Judged({2}).answer(), "inconclusive");
  // The logarithms are -1, 0 and 1, and Student's t with two degrees of freedom is 9.925.
  EXPECT_NEAR(std::log(Judged({std::exp(-1), 1, std::exp(1)}).ratio().high()), 9.925 / std::sqrt(3), 1e-3);
}

TEST(Verdict, TripsAGateOnlyWhenSureAndBeyondIt) {
  EXPECT_TRUE(IsSlowerBy(Judged({0.949, 0.95, 0.951}), 0.03));
  EXPECT_FALSE(IsSlowerBy(Judged({0.949, 0.95, 0.951}), 0.06));
  EXPECT_FALSE(IsSlowerBy(Judged({0.5, 0.9, 1.1}), 0.03));
}

}  // namespace
}  // namespace regatta
