#pragma once

#include <optional>

#include "agent/attempt/activity.h"
#include "agent/attempt/event_collector.h"
#include "agent/probes/support/cgroup.h"
#include "agent/process/child.h"
#include "base/durations.h"
#include "core/formats/command_log.h"
#include "core/results/cpu_fallback.h"

namespace regatta {

// Runs a task in one process, which is the runner or a user's command, and collects its result.
class TaskProcess final : public Activity {
 public:
  // For a runner that takes turns with another.
  struct Turns {
    std::string side;
    Seconds expected{};             // About how long the turns will go on.
    std::function<void()> on_turn;  // Called whenever the runner waits for its next turn.
  };

  // Throws if it cannot start.
  TaskProcess(const AttemptContext& context, const v1::Task& task, Handlers handlers,
              std::optional<Turns> turns = {});

  void Stop(v1::Outcome outcome) override;

  Child& child() { return child_; }

 private:
  Invocation Prepare() const;
  void OnOutput(std::string_view bytes);
  void OnEvents(std::string_view bytes);
  v1::Outcome BuildOutcome(const Exit& exit);
  void OnExit(const Exit& exit);

  AttemptContext context_;
  v1::Task task_;
  Handlers handlers_;
  std::optional<Turns> turns_;
  EventCollector collector_;
  CpuFallbackDetector fallback_;
  std::optional<CommandLog> log_;
  std::optional<v1::Outcome> forced_;
  Cgroup cgroup_;
  int usable_cpus_;
  std::int64_t throttled_before_;
  std::int64_t kills_before_;
  Child child_;
};

}  // namespace regatta
