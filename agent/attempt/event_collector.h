#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/metrics/distributions.h"
#include "core/results/flags.h"
#include "regatta/v1/event.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Gathers a child's events, and turns them into the attempt's outcome.
class EventCollector {
 public:
  // Messages call the child by this name.
  explicit EventCollector(std::string child = "the runner") : child_(std::move(child)) {}

  // Takes the next bytes written to REGATTA_EVENTS. They may end in the middle of a line.
  void Read(std::string_view bytes);

  // Says which limit the events have exceeded. Empty if they are within all limits.
  std::string_view excess() const { return excessive_ ? malformed_ : std::string_view(); }

  // Returns the oldest progress that was not yet taken. Of each phase, only the last is kept.
  std::optional<v1::Progress> TakeProgress();

  // Whether the child has said, since the last call, that it waits for a turn.
  bool TakeWaiting() { return std::exchange(waiting_, false); }

  // Sets what the agent measured itself, or found in the output. The child's own events override it.
  void SetDefaults(v1::Result found) { defaults_ = std::move(found); }

  // Succeeds only if the child exited with 0, every event was well formed, and there is a metric.
  v1::Outcome BuildOutcome(int wait_status, const HostConditions& conditions);

  // Gives an outcome without a result the epochs that had ended.
  void KeepEpochs(v1::Outcome& outcome);

 private:
  void ReadLine(std::string_view line);
  void Exceed(std::string what);
  void TakeDistributionsAndDirections(v1::Event& event);
  void AddSteps(v1::Steps steps);
  void AddCandidate(v1::Candidate candidate);
  void AddLoad(v1::Load load);
  void Apply(v1::Event event);
  v1::Outcome Succeed(HostConditions conditions) const;

  std::string child_;
  std::string partial_line_;
  std::int64_t lines_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  bool excessive_ = false;
  std::string malformed_;  // What was wrong with the first bad line. Nothing after it is read.

  std::deque<v1::Progress> progress_;
  std::optional<v1::Event::Failure> failure_;
  bool waiting_ = false;
  bool has_steps_ = false;
  v1::Steps steps_;
  Distributions distributions_;  // Since the last load.
  Distributions of_best_load_;
  v1::Result result_;
  v1::Result defaults_;
};

}  // namespace regatta
