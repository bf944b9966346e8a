#pragma once

#include <fmt/format.h>

#include <memory>
#include <optional>

#include "agent/attempt/activity.h"
#include "core/plan/devices.h"

namespace regatta {

// Executes one attempt: waits for the host's lock, fetches files and images, sets up, runs the task under its
// timeout, and adds the machine's telemetry and environment to the result.
class Execution final : public Activity {
 public:
  Execution(const AttemptContext& context, v1::Task task, Handlers handlers);

  void Stop(v1::Outcome outcome) override;

 private:
  void AwaitHost(std::chrono::milliseconds delay);
  std::optional<HostLock::Turn> TryLock() const;
  void Prepare(HostLock::Turn turn);
  void SetUp();
  // For a stage that comes before the clock starts. `next` follows if it succeeds.
  Handlers HandlersBefore(void (Execution::*next)());
  void Start();
  void FailToStart(const std::exception& error);
  void Limit(std::chrono::nanoseconds timeout, fmt::format_string<std::string> message);
  void LimitSilence(std::chrono::nanoseconds longest);
  void AddTelemetry(v1::Outcome& outcome);
  void End(v1::Outcome outcome);

  AttemptContext context_;
  v1::Task task_;
  Handlers handlers_;
  AssignedDevices assigned_;
  std::unique_ptr<Timer> timer_;  // Polls the host's lock, and later enforces the timeout.
  HostLock::Turn turn_;
  AgentClock::TimePoint last_sign_of_life_;
  std::optional<google::protobuf::Timestamp> started_at_;
  std::unique_ptr<Activity> work_;
  std::optional<v1::Outcome> stopped_early_;
};

}  // namespace regatta
