#include <random>

#include "base/durations.h"
#include "core/plan/stopping.h"
#include "core/plan/sweep.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;

std::vector<v1::Task> Expand(int workload, const std::string& benchmark) {
  return ExpandSweep(FromText<v1::Benchmark>(benchmark), ExampleAgent("a").runtimes(0).workloads(workload));
}

std::vector<std::string> Values(const std::string& name, const std::string& text) {
  std::vector<std::string> values;
  const int workload = name == "lr" || name == "data" ? 1 : 0;
  const std::string sweep = "sweep { name: '" + name + "' values: '" + text + "' }";
  for (const v1::Task& task : Expand(workload, sweep)) {
    values.push_back(task.params().at(name));
  }
  return values;
}

TEST(Sweep, CrossesItsAxesWithTheLastChangingFastest) {
  std::vector<std::string> points;
  for (const v1::Task& task :
       Expand(0, "sweep { name: 'n' values: ['1', '2'] } sweep { name: 'device' values: ['cpu', 'cuda'] }")) {
    points.push_back(task.params().at("n") + task.device() + task.params().at("dtype"));
    EXPECT_FALSE(task.params().contains("threads"));
    EXPECT_FALSE(task.params().contains("device"));
  }
  EXPECT_THAT(points, ElementsAre("1cpufp32", "1cudafp32", "2cpufp32", "2cudafp32"));
}

TEST(Sweep, SpellsOutRanges) {
  EXPECT_THAT(Values("n", "1..3"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Values("n", "10..35:10"), ElementsAre("10", "20", "30"));
  EXPECT_THAT(Values("n", "32..1024:x2"), ElementsAre("32", "64", "128", "256", "512", "1024"));
  EXPECT_THAT(Values("lr", "0.1..0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(Values("lr", "1e-3..0.1:x10"), ElementsAre("0.001", "0.01", "0.1"));
  EXPECT_THAT(Values("data", "/a/../b"), ElementsAre("/a/../b"));
}

TEST(Sweep, ARangeHasWhatALoopWouldVisit) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto draw = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const int first = draw(1, 50);
    const int last = first + draw(0, 300);
    const int step = draw(2, 9);
    const bool geometric = trial % 2 == 0;
    std::vector<std::string> expected;
    for (int n = first; n <= last; n = geometric ? n * step : n + step) expected.push_back(std::to_string(n));
    EXPECT_EQ(Values("n", std::to_string(first) + ".." + std::to_string(last) + (geometric ? ":x" : ":") +
                              std::to_string(step)),
              expected);
  }
}

TEST(Sweep, GivesEachValueOneSpelling) {
  EXPECT_THAT(Values("dtype", " BF16"), ElementsAre("bf16"));
  EXPECT_THAT(Values("n", "1e3"), ElementsAre("1000"));
  EXPECT_THAT(Values("lr", "1E-3"), ElementsAre("0.001"));
  EXPECT_EQ(Expand(0, "sweep { name: 'N' values: ['64', '64.0'] }").size(), 1U);
}

TEST(Sweep, NamesWhatIsWrong) {
  EXPECT_REFUSED(Values("thread", "1"), "no parameter 'thread'; did you mean 'threads'?");
  EXPECT_REFUSED(Values("colour", "1"), "choose from: n, dtype, threads, device");
  EXPECT_REFUSED(Values("dtype", "fp8"), "takes fp32 or bf16");
  for (const char* value : {"0", "1.5", "65537", "big", "nan", "", "0..4"})
    EXPECT_REFUSED(Values("n", value), "a whole number from 1");
  for (const char* value : {"4..1", "1..4:0", "1..4:x1", "1..", "1...4", "1..inf"})
    EXPECT_REFUSED(Values("n", value), "bad range");
  EXPECT_REFUSED(Values("n", "024"), "commas separate");
  EXPECT_REFUSED(Expand(0, "sweep { name: 'n' values: '1' } sweep { name: 'n' values: '2' }"), "given twice");
  EXPECT_REFUSED(Expand(0, "sweep { name: 'n' values: 'x' origin: 'a.yaml:7' }"), "a.yaml:7: bad value");
}

TEST(Sweep, MayHaveTenThousandPointsAndNoMore) {
  EXPECT_EQ(Values("n", "1..10000").size(), 10000U);
  EXPECT_REFUSED(Values("threads", "1..1e15"), "a job may have 10000");
  EXPECT_REFUSED(Expand(0, "sweep { name: 'n' values: '1..101' } sweep { name: 'threads' values: '1..100' }"),
                 "has 10100 points");
}

TEST(Target, TakesFractionsAndPercentages) {
  EXPECT_EQ(FormatTarget(ParseTarget(" Val_Accuracy >= 88.1 % ")), "val_accuracy>=0.881");
  EXPECT_EQ(FormatTarget(ParseTarget("loss<0.3")), "loss<0.3");
  for (const char* text : {"val_accuracy", "loss=1", "loss=>1", "<1", "loss<nan"})
    EXPECT_REFUSED(ParseTarget(text), "bad target");
}

TEST(Target, MustBeOneThatTheRunCanMeet) {
  const auto until = [](const std::string& target) {
    return "stopping { until { comparison: '>=' " + target + " } }";
  };
  const std::string data = "sweep { name: 'data' values: '/d' }";
  EXPECT_EQ(Expand(1, data + until("metric: 'val_accuracy' value: 0.9")).size(), 1U);
  EXPECT_REFUSED(Expand(1, until("metric: 'val_accuracy' value: 0.9")), "unless you set data=");
  EXPECT_REFUSED(Expand(1, data + until("metric: 'val_accuracy' value: 88")), "a fraction of 1");
  EXPECT_REFUSED(Expand(1, data + until("metric: 'val_acc' value: 0.9")), "did you mean 'val_accuracy'?");
  EXPECT_REFUSED(Expand(0, until("metric: 'loss' value: 1")), "does not train");
}

TEST(Duration, NeedsAUnit) {
  EXPECT_EQ(ParseDuration("1h30m"), std::chrono::minutes(90));
  EXPECT_EQ(ParseDuration("10 Minutes"), std::chrono::minutes(10));
  EXPECT_EQ(ParseDuration("0.5s"), std::chrono::milliseconds(500));
  EXPECT_REFUSED(ParseDuration("2"), "a number and a unit");
  for (const char* text : {"0s", "-1s", "inf", "9999h"})
    EXPECT_REFUSED(ParseDuration(text), "above zero and at most");
}

}  // namespace
}  // namespace regatta
