#pragma once

#include <functional>
#include <memory>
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
};

// Sets a workload up, warms it up, times it, checks it, and reports all of that as events.
class Harness {
 public:
  // `unit` is that of the throughput. `log` gets a line for people at each milestone.
  Harness(Instruments instruments, Stopping stopping, std::string unit, Events& events, std::ostream& log);

  void Run(const std::function<std::unique_ptr<Workload>()>& set_up);

 private:
  // The time since the last lap, with the device synchronised. Laps leave no gaps, so no work goes untimed.
  Seconds Lap();
  void Step(StepLog& log);
  bool ProgressIsDue();
  std::string RateSoFar() const;

  void WarmUp();
  // Each of these returns what stopped it.
  std::string MeasureForTime();
  std::string MeasureEpochs(Training& training);
  bool StepThroughEpoch(const Training& training, std::int64_t epoch);
  void ReportScores(const Scores& scores);

  Instruments instruments_;
  Stopping stopping_;
  std::string unit_;
  Events& events_;
  std::ostream& log_;

  std::unique_ptr<Workload> workload_;
  StepLog warmup_;
  StepLog measured_;
  Seconds last_lap_{};
  Seconds last_progress_{};
};

}  // namespace regatta::runner
