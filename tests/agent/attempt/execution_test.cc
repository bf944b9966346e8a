#include "agent/attempt/execution.h"
#include "tests/agent/attempt_fixture.h"

namespace regatta {
namespace {

class ExecutionTest : public AttemptTest {
 protected:
  void Start(const std::string& more = "device: 'cpu'") {
    execution.emplace(Context(), FromText<v1::Task>("workload: 'gemm' " + more), RecordingHandlers());
    clock.Advance();
  }

  std::optional<Execution> execution;
};

TEST_F(ExecutionTest, HoldsTheHostWhileItRunsAndAddsTheEnvironmentToTheResult) {
  Start();
  EXPECT_FALSE(settings.host_lock.TryAcquire());
  End(processes.back(), Succeeded(7));
  ASSERT_EQ(outcomes.size(), 1U);
  EXPECT_EQ(outcomes[0].result().metrics().at("throughput").value(), 7);
  EXPECT_EQ(outcomes[0].result().environment().at("regatta"), REGATTA_VERSION);
  execution.reset();
  EXPECT_TRUE(settings.host_lock.TryAcquire());
}

TEST_F(ExecutionTest, WaitsForAnotherAgentWithoutSpendingItsTimeout) {
  std::optional<HostLock::Turn> other = settings.host_lock.TryAcquire();
  Start("device: 'cpu' stopping { timeout { seconds: 10 } }");
  clock.Advance(1min);
  EXPECT_THAT(phases, testing::ElementsAre("waiting"));
  EXPECT_TRUE(processes.empty());

  other.reset();
  clock.Advance(10s);
  ASSERT_EQ(processes.size(), 1U);
  EXPECT_FALSE(processes.back().stopped_with);
  clock.Advance(200ms);
  End(processes.back(), Succeeded(7));
  EXPECT_EQ(outcomes.at(0).reason(), "timeout");
}

TEST_F(ExecutionTest, TimesOutAnHourBeyondItsDurationAndEndsOnlyWhenTheProcessHas) {
  Start("device: 'cpu' stopping { duration { seconds: 60 } }");
  clock.Advance(61min - 1ms);
  EXPECT_FALSE(processes.back().stopped_with);
  clock.Advance(1ms);
  EXPECT_TRUE(processes.back().stopped_with);
  EXPECT_TRUE(outcomes.empty());
  End(processes.back());
  EXPECT_THAT(outcomes.at(0).message(), testing::HasSubstr("--timeout allows longer"));
}

TEST_F(ExecutionTest, AResultIsNotTimedOutLater) {
  Start();
  End(processes.back(), Succeeded(7));
  clock.Advance(2h);
  EXPECT_FALSE(processes.back().stopped_with);
  EXPECT_EQ(outcomes.size(), 1U);
}

TEST_F(ExecutionTest, CancelledWhileItWaitsItStartsNothing) {
  std::optional<HostLock::Turn> other = settings.host_lock.TryAcquire();
  Start();
  execution->Stop(MakeOutcome(v1::RUN_STATE_CANCELLED, reason::kCancelled, ""));
  other.reset();
  clock.Advance(1s);
  EXPECT_EQ(outcomes.at(0).state(), v1::RUN_STATE_CANCELLED);
  EXPECT_TRUE(processes.empty());
}

TEST_F(ExecutionTest, SkipsATaskForADeviceThatTheAgentLacks) {
  Start("device: 'cuda'");
  EXPECT_EQ(outcomes.at(0).state(), v1::RUN_STATE_SKIPPED);
  EXPECT_TRUE(processes.empty());
}

TEST_F(ExecutionTest, AProcessThatCannotStartFailsTheRunWithTheCause) {
  start_error = "no room for it";
  Start();
  EXPECT_EQ(outcomes.at(0).message(), "no room for it");
}

TEST_F(ExecutionTest, WaitsForAnotherAgentWhoseLockWasRemoved) {
  std::optional<HostLock::Turn> other = settings.host_lock.TryAcquire();
  std::filesystem::remove(settings.host_lock.folder);
  Start();
  clock.Advance(1min);
  EXPECT_TRUE(processes.empty());
  other.reset();
  clock.Advance(1s);
  EXPECT_EQ(processes.size(), 1U);
}

TEST_F(ExecutionTest, WithoutATimeoutEndsOnlyARunThatIsSilentForAnHour) {
  Start();
  for (int i = 0; i < 5; ++i) {
    clock.Advance(50min);
    i % 2 == 0 ? processes.back().handlers.on_events() : processes.back().handlers.on_output("step\n");
  }
  clock.Advance(59min);
  EXPECT_FALSE(processes.back().stopped_with);
  clock.Advance(1min);
  End(processes.back());
  EXPECT_EQ(outcomes.at(0).reason(), "timeout");
}

}  // namespace
}  // namespace regatta
