#include <nlohmann/json.hpp>

#include <numeric>
#include <sstream>

#include "runner/harness/failure.h"
#include "runner/harness/harness.h"
#include "tests/support/refusal.h"

namespace regatta::runner {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::DoubleNear;
using testing::Each;

// Stands in for a GPU: a launch returns at once, and time passes only while the host waits for the queue.
struct Accelerator {
  Seconds clock{};
  Seconds queued{};
  int launches = 0;
  std::function<Seconds(int)> cost = [](int) { return 50ms; };
  Seconds waited{};
  std::function<bool(int)> compiles;  // If it does, a launch takes 20 s longer.
  std::int64_t compilations = 0;
  bool wrong = false;
  bool learns = false;
  int launches_at_restart = -1;
};

class Launcher final : public Workload, private Training {
 public:
  explicit Launcher(Accelerator& device) : device_(device) { device_.queued += 7s; }

  Work Step() override {
    if (device_.compiles && device_.compiles(device_.launches)) {
      device_.queued += 20s;
      ++device_.compilations;
    }
    device_.queued += device_.cost(device_.launches++);
    return {.amount = 100, .flop = 5e9, .waited = device_.waited};
  }
  void Check() override {
    if (device_.wrong) throw Failure(kWrongOutput, "wrong");
  }
  std::optional<Projection> projection() const override { return Projection{"big", 1e6}; }
  Training* training() override { return device_.learns ? this : nullptr; }

 private:
  std::int64_t epochs() const override { return 4; }
  std::int64_t steps_per_epoch() const override { return 20; }
  void Restart() override { device_.launches_at_restart = device_.launches; }
  Scores FinishEpoch() override {
    device_.queued += 60s;
    return {{"val_accuracy", 0.25 * ++epoch_}};
  }

  Accelerator& device_;
  int epoch_ = 0;
};

class HarnessTest : public testing::Test {
 protected:
  // All of the events, merged.
  json Measure(const Stopping& stopping) {
    std::ostringstream log;
    Events events(out);
    TimingHooks hooks{.now = [&] { return device.clock; },
                      .synchronize = [&] { device.clock += std::exchange(device.queued, {}); }};
    if (device.compiles) hooks.compilations = [&] { return device.compilations; };
    Harness(hooks, stopping, "items/s", events, log).Run([&] { return std::make_unique<Launcher>(device); });
    json merged = json::object();
    for (std::string line; std::getline(out, line);) merged.update(json::parse(line), /*merge_objects=*/true);
    return merged;
  }

  static std::vector<double> Measured(const json& events, const char* field = "seconds") {
    const json& steps = events.at("steps");
    return {steps.at(field).begin() + steps.at("warmup").get<int>(), steps.at(field).end()};
  }

  static double Value(const json& events, const char* metric) {
    return events.at("metrics").at(metric).at("value");
  }

  Accelerator device;
  std::stringstream out;
};

TEST_F(HarnessTest, WaitsForTheDeviceBeforeEachClockReading) {
  const json events = Measure({.duration = 510ms});
  EXPECT_THAT(Measured(events), testing::AllOf(testing::SizeIs(10), Each(DoubleNear(0.050, 1e-9))));
  EXPECT_EQ(Value(events, "setup_time"), 7);
}

TEST_F(HarnessTest, KeepsSlowFirstStepsOutOfTheMeasurement) {
  device.cost = [](int step) { return step < 2 ? 30s - (step * 10s) : 1s; };
  const json events = Measure({.duration = 100s});
  EXPECT_EQ(events["steps"]["warmup"], 3);
  EXPECT_EQ(Value(events, "warmup_time"), 51);
  EXPECT_THAT(Measured(events), Each(1));
  EXPECT_EQ(Measured(events, "work").size(), static_cast<std::size_t>(device.launches - 3));
}

TEST_F(HarnessTest, StopsEarlyOnlyWhenTheRateIsPrecise) {
  const json steady = Measure({});
  EXPECT_EQ(steady["environment"]["stopped_by"], "precision");
  EXPECT_LT(Measured(steady).size(), 60U);

  out = {};
  device = {.cost = [](int step) { return 10ms + (step * 1ms); }};
  EXPECT_EQ(Measure({})["environment"]["stopped_by"], "budget");
}

TEST_F(HarnessTest, StartsNoStepThatWouldOverrunTheBudget) {
  device.cost = [](int) { return 3s; };
  EXPECT_EQ(Measured(Measure({.duration = 10s})).size(), 3U);

  out = {};
  device.launches = 0;
  EXPECT_EQ(Measured(Measure({.duration = 1s})).size(), 1U);
  EXPECT_EQ(device.launches, 2);
}

TEST_F(HarnessTest, PoolsMillionsOfStepsWithoutLosingAny) {
  device.cost = [](int) { return 4us; };
  const json events = Measure({.duration = 2s});
  const std::vector<double> seconds = Measured(events);
  const std::vector<double> work = Measured(events, "work");
  EXPECT_LE(seconds.size(), 65536U);
  EXPECT_EQ(events["steps"]["pooled"], true);
  EXPECT_NEAR(std::reduce(seconds.begin(), seconds.end()), 2, 1e-5);
  EXPECT_NEAR(std::reduce(work.begin(), work.end()), 500'000 * 100, 100);
}

TEST_F(HarnessTest, ReportsTheRateOfArithmeticAndTheWaitForData) {
  device.waited = 10ms;
  const json events = Measure({.duration = 510ms});
  EXPECT_NEAR(Value(events, "flops"), 100, 1e-6);
  EXPECT_NEAR(Value(events, "data_wait_time"), 0.1, 1e-9);
  EXPECT_EQ(events["flag"]["name"], "input-bound");
}

TEST_F(HarnessTest, SaysThatAnEpochWhichItDidNotMeasureIsProjected) {
  const json events = Measure({.duration = 510ms});
  EXPECT_NEAR(Value(events, "epoch_time"), 500, 1e-6);
  EXPECT_EQ(events["metrics"]["epoch_time"]["projected_for"], "big");
}

TEST_F(HarnessTest, ReportsNoSpeedForAWrongOutput) {
  device.wrong = true;
  EXPECT_REFUSED(Measure({}), "wrong");
  EXPECT_THAT(out.str(), testing::Not(testing::HasSubstr("steps")));
}

TEST_F(HarnessTest, TimesATargetByTrainingAloneFromAFreshStart) {
  device.learns = true;
  const json events = Measure({.until = Target{"val_accuracy", ">=", 0.75}});
  EXPECT_EQ(Value(events, "epochs_to_target"), 3);
  EXPECT_NEAR(Value(events, "time_to_target"), 3, 1e-9);
  EXPECT_NEAR(Value(events, "epoch_time"), 1, 1e-9);
  EXPECT_NEAR(Value(events, "total_time"), 7 + Value(events, "warmup_time") + 3 + 180, 1e-9);
  EXPECT_EQ(device.launches - device.launches_at_restart, 60);
}

TEST_F(HarnessTest, SaysThatATargetWasMissedInsteadOfScoringIt) {
  device.learns = true;
  const json events = Measure({.until = Target{"val_accuracy", ">", 1}});
  EXPECT_EQ(events["flag"]["name"], "target-missed");
  EXPECT_FALSE(events["metrics"].contains("time_to_target"));
}

TEST_F(HarnessTest, CountsOnlyWholeEpochsWhenTheDurationEndsTraining) {
  device.learns = true;
  const json events = Measure({.duration = 1520ms});
  EXPECT_EQ(Measured(events).size(), 30U);
  EXPECT_NEAR(Value(events, "epoch_time"), 1, 1e-9);
  EXPECT_EQ(Value(events, "val_accuracy"), 0.25);
}

TEST_F(HarnessTest, KeepsCompilationOutOfStepsAndEpochsAndReportsItApart) {
  device.learns = true;
  device.compiles = [](int launch) { return launch < 2 || launch == 40; };
  const json found = Measure({});
  EXPECT_THAT(found["steps"]["seconds"].get<std::vector<double>>(), Each(DoubleNear(0.05, 1e-9)));
  EXPECT_NEAR(found["metrics"]["compile_time"]["value"], 3 * 20.05, 1e-9);
  EXPECT_NEAR(found["metrics"]["epoch_time"]["value"], 20 * 0.05, 1e-9);
}

TEST_F(HarnessTest, GivesNoRateForADeviceThatCompilesInEveryStep) {
  device.compiles = [](int) { return true; };
  EXPECT_REFUSED(Measure({}), "50 steps in a row");
}

}  // namespace
}  // namespace regatta::runner
