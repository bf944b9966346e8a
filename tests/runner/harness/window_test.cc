#include <nlohmann/json.hpp>

#include <numeric>
#include <sstream>

#include "runner/harness/harness.h"
#include "tests/support/refusal.h"

namespace regatta::runner {
namespace {

using namespace std::chrono_literals;

// Stands in for a device that works through a queue while the host launches more.
struct QueueingDevice {
  void Queue(Seconds work) { idle_from = std::max(idle_from, clock) + work; }
  void Wait() { clock = std::max(clock, idle_from) + wait; }

  Seconds launch = 5us;
  Seconds step = 10us;
  Seconds wait = 20us;
  bool step_waits = false;           // As one does that reads a number back.
  std::int64_t steps_per_epoch = 0;  // Zero if it does not train.
  bool compiles_for_short_batch = false;

  Seconds clock{};
  Seconds idle_from{};
  std::int64_t steps_since_restart = 0;
  std::int64_t compilations = 0;
};

class QueuedWorkload final : public Workload, private Training {
 public:
  explicit QueuedWorkload(QueueingDevice& device) : device_(device) {}

  Work Step() override {
    if (++device_.steps_since_restart == device_.steps_per_epoch && restarted_ &&
        device_.compiles_for_short_batch) {
      device_.clock += 30s;
      ++device_.compilations;
    }
    device_.clock += device_.launch;
    device_.Queue(device_.step);
    if (device_.step_waits) device_.Wait();
    return {.amount = 1};
  }
  void Check() override {}
  Training* training() override { return device_.steps_per_epoch > 0 ? this : nullptr; }

 private:
  std::int64_t epochs() const override { return 3; }
  std::int64_t steps_per_epoch() const override { return device_.steps_per_epoch; }
  void Restart() override {
    device_.steps_since_restart = 0;
    restarted_ = true;
  }
  Scores FinishEpoch() override { return {}; }

  QueueingDevice& device_;
  bool restarted_ = false;
};

class WindowTest : public testing::Test {
 protected:
  void Run(const Stopping& stopping) {
    std::stringstream out;
    std::ostringstream log;
    Events events(out);
    TimingHooks hooks{.now = [&] { return device.clock; },
                      .synchronize = [&] { device.Wait(); },
                      .end_step = [] {},
                      .fill_queue = [&](Seconds duration) { device.Queue(duration); }};
    if (device.compiles_for_short_batch) hooks.compilations = [&] { return device.compilations; };
    Harness(hooks, stopping, "steps/s", events, log).Run([&] {
      return std::make_unique<QueuedWorkload>(device);
    });
    for (std::string line; std::getline(out, line);)
      result.update(nlohmann::json::parse(line), /*merge_objects=*/true);
  }

  double Total(const char* field) const {
    const std::vector<double> entries = result.at("steps").at(field);
    return std::reduce(entries.begin() + result.at("steps").at("warmup").get<int>(), entries.end());
  }
  double Rate() const { return Total("work") / Total("seconds"); }
  int Windows() const {
    return static_cast<int>(result.at("steps").at("work").size()) -
           result.at("steps").at("warmup").get<int>();
  }
  std::vector<double> Latencies() const {
    return result.at("steps").value("latencies", std::vector<double>());
  }

  QueueingDevice device;
  nlohmann::json result = nlohmann::json::object();
};

TEST_F(WindowTest, GivesTheDevicesOwnRateAndTakesLatenciesApart) {
  Run({.duration = 1s});
  EXPECT_NEAR(Rate(), 100'000, 100);
  EXPECT_NEAR(Total("seconds"), 1, 1e-4);
  EXPECT_THAT(Latencies(),
              testing::AllOf(testing::SizeIs(1000), testing::Each(testing::DoubleNear(35e-6, 1e-9))));
  EXPECT_EQ(result["steps"]["pooled"], true);
  EXPECT_EQ(result["environment"]["timing"], "windows");
  EXPECT_FALSE(result.contains("flag"));
}

TEST_F(WindowTest, StopsEarlyOnceTheRateIsPrecise) {
  Run({});
  EXPECT_NEAR(Rate(), 100'000, 20);
  EXPECT_EQ(result["environment"]["stopped_by"], "precision");
  EXPECT_LT(Total("seconds"), 3);
}

TEST_F(WindowTest, FlagsADeviceThatMostlyWaitsForLaunches) {
  device.launch = 40us;
  Run({.duration = 1s});
  EXPECT_NEAR(Rate(), 25'000, 25);
  EXPECT_EQ(result["flag"]["name"], "launch-bound");
  EXPECT_THAT(result["flag"]["detail"], testing::HasSubstr("75%"));
  EXPECT_THAT(result["flag"]["remedy"], testing::HasSubstr("larger batch"));
}

TEST_F(WindowTest, DoesNotFlagAHostThatIsOnlyALittleSlower) {
  device.launch = 15us;
  Run({.duration = 1s});
  EXPECT_FALSE(result.contains("flag"));
}

TEST_F(WindowTest, DoesNotTakeAHostThatWaitsForTheDeviceForOneThatLaunchesSlowly) {
  device = {.step = 5ms, .step_waits = true};
  Run({.duration = 1s});
  EXPECT_FALSE(result.contains("flag"));
}

TEST_F(WindowTest, HidesALongLaunchBehindTheDevicesWorkAndKeepsEnoughWindowsForAnInterval) {
  device = {.launch = 20ms, .step = 50ms};
  Run({.duration = 10s});
  EXPECT_NEAR(Rate(), 20, 0.6);
  EXPECT_GE(Windows(), 10);
  EXPECT_LE(Total("seconds"), 10.05);
  EXPECT_EQ(Latencies().size(), 100U);
}

TEST_F(WindowTest, TimesStepsThatFillAWindowOneByOne) {
  device.step = 2s;
  Run({.duration = 10s});
  EXPECT_EQ(result["steps"]["pooled"], false);
  EXPECT_THAT(Latencies(), testing::IsEmpty());
}

TEST_F(WindowTest, TrainsExactlyTheEpochsStepsAndLosesOnlyTheOneThatCompiles) {
  device = {.steps_per_epoch = 20'000, .compiles_for_short_batch = true};
  Run({});
  EXPECT_EQ(device.steps_since_restart, 60'000);
  EXPECT_EQ(Total("work"), 59'999);
  EXPECT_NEAR(result["metrics"]["epoch_time"]["value"], 0.2, 0.001);
  EXPECT_NEAR(result["metrics"]["compile_time"]["value"], 30, 0.001);
}

}  // namespace
}  // namespace regatta::runner
