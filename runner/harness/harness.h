#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include "runner/harness/events.h"
#include "runner/harness/request.h"
#include "runner/harness/step_log.h"
#include "runner/harness/workload.h"

namespace regatta::runner {

// The harness's only contact with time and with the device.
struct Instruments {
  std::function<Seconds()> now;
  std::function<void()> synchronize;  // Returns once the device has finished all that was started.
  // Set for a device that compiles. It grows when the device has, and is asked after each reading of the
  // clock.
  std::function<std::int64_t()> compilations;
  // Set for one side of an A/B run. Blocks until its next turn, and returns false when there are no more.
  std::function<bool()> await_turn;
};

// Sets a workload up, warms it up, times it, checks it, and reports all of that as events.
class Harness {
 public:
  // `unit` is that of the throughput. `log` gets a line for people at each milestone.
  Harness(Instruments instruments, Stopping stopping, std::string unit, Events& events, std::ostream& log);

  // `profile`, if given, has the workload to itself after the timing.
  void Run(const std::function<std::unique_ptr<Workload>()>& set_up,
           const std::function<void(Workload&)>& profile = {});

  // Once Run has returned.
  Workload& workload() { return *workload_; }

 private:
  // The time since the last lap, with the device synchronised. Laps leave no gaps, so no work goes untimed.
  Seconds Lap();
  // Absent for a step in which the device compiled, which counts toward neither time nor work.
  std::optional<std::pair<Work, Seconds>> TimeStep();
  bool MeasureStep();  // Returns whether it counted.
  Seconds TrainingTime() const;
  bool ProgressIsDue();
  std::string RateSoFar() const;

  void Evaluate(Training& training);
  void WarmUp();
  // Each of these returns what stopped it.
  std::string Measure(Training* training);
  std::string MeasureForTime();
  std::string MeasureTurns();
  std::string MeasureEpochs(Training& training);
  bool StepThroughEpoch(const Training& training, std::int64_t epoch);
  void ReportScores(const Scores& scores);
  void ReportWork();
  void ReportCompilation();

  Instruments instruments_;
  Stopping stopping_;
  std::string unit_;
  Events& events_;
  std::ostream& log_;

  std::unique_ptr<Workload> workload_;
  StepLog warmup_;
  StepLog measured_;
  Work total_;  // Of the measured steps.
  std::int64_t whole_epochs_ = 0;

  struct Compiling {
    std::int64_t seen = 0;
    bool in_last_lap = false;
    int steps_in_a_row = 0;
    Seconds time{};
    double work = 0;  // Of the steps that would have been measured.
  } compiling_;

  Seconds last_lap_{};
  Seconds last_progress_{};
};

}  // namespace regatta::runner
