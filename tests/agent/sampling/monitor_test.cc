#include <absl/synchronization/notification.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>

#include "agent/sampling/monitor.h"
#include "agent/sampling/only_when.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Does as it is told when it discovers and when it reads.
class Scripted final : public Probe {
 public:
  Scripted(std::string name, std::function<void()> on_discover, std::function<void()> on_read)
      : name_(std::move(name)), on_discover_(std::move(on_discover)), on_read_(std::move(on_read)) {}

  std::string name() const override { return name_; }

  bool Discover(Inventory& inventory) override {
    on_discover_();
    inventory.labels[name_] = "found";
    return true;
  }

  void Read(const SamplingScope& /*scope*/, Samples& samples) override {
    on_read_();
    samples.push_back({name_, quantity::kPower, 5});
  }

  std::chrono::milliseconds Interval(const SamplingScope& /*scope*/) const override { return 1ms; }

 private:
  std::string name_;
  std::function<void()> on_discover_;
  std::function<void()> on_read_;
};

TEST(Monitors, LoseOnlyTheMetricsOfAProbeThatHangsOrThrows) {
  absl::Notification released;
  absl::Notification sound_has_read;
  absl::Notification thrower_has_read;
  const auto nothing = [] {};
  const auto hang = [&] { released.WaitForNotification(); };
  // By its second read, a probe's first has been dealt with.
  const auto on_second = [](absl::Notification& done, bool throws) {
    return [&done, throws, reads = 0]() mutable {
      if (++reads == 2) done.Notify();
      if (throws) throw std::runtime_error("garbage " + std::to_string(reads));
    };
  };
  std::vector<std::unique_ptr<Probe>> probes;
  probes.push_back(std::make_unique<Scripted>("never-found", hang, nothing));
  probes.push_back(std::make_unique<Scripted>("never-read", nothing, hang));
  probes.push_back(std::make_unique<Scripted>("thrower", nothing, on_second(thrower_has_read, true)));
  probes.push_back(std::make_unique<Scripted>("sound", nothing, on_second(sound_has_read, false)));
  Monitor monitor(std::move(probes), 1s);
  sound_has_read.WaitForNotification();
  thrower_has_read.WaitForNotification();
  monitor.Begin({});
  monitor.End();

  EXPECT_EQ(FormatParams(monitor.inventory().labels), "never-read=found sound=found thrower=found");
  const v1::AgentState state = monitor.State();
  EXPECT_THAT(state.readings(),
              testing::ElementsAre(testing::Property(&v1::AgentState::Reading::device, "sound")));
  EXPECT_THAT(monitor.Check()[0].problem.description, HasSubstr("hangs"));
  EXPECT_EQ(monitor.Check()[2].problem.description, "garbage 1");
  released.Notify();
}

v1::AgentState Busy(double all, double job, const std::string& more = "") {
  return FromText<v1::AgentState>(
      fmt::format("readings {{ device: 'cpu' metric: 'utilization' value: {} }} "
                  "readings {{ device: 'job' metric: 'utilization' value: {} }} {}",
                  all, job, more));
}

TEST(Owners, AreNotTakenForTheAgentsOwnRunOrABlipButForLastingWork) {
  OnlyWhen watch({"idle"});
  EXPECT_EQ(watch.WhyHoldBack({}), "not known to be idle");
  EXPECT_EQ(watch.WhyHoldBack(Busy(1, 0.98)), "");
  EXPECT_EQ(watch.WhyHoldBack(Busy(1, 0.2)), "");
  for (int second = 0; second < 10; ++second) watch.WhyHoldBack(Busy(1, 0.5));
  EXPECT_EQ(watch.WhyHoldBack(Busy(1, 0.5)), "busy with other programs");
}

TEST(Owners, AreHereForTwoMinutesAfterAKey) {
  OnlyWhen watch({"idle"});
  EXPECT_EQ(watch.WhyHoldBack(Busy(0, 0, "readings { device: 'platform' metric: 'input_idle' value: 100 }")),
            "in use");
  EXPECT_EQ(watch.WhyHoldBack(Busy(0, 0, "readings { device: 'platform' metric: 'input_idle' value: 130 }")),
            "");
}

}  // namespace
}  // namespace regatta
