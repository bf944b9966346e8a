#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "runner/harness/events.h"
#include "runner/harness/request.h"
#include "runner/harness/step_log.h"
#include "runner/harness/workload.h"

namespace regatta::runner {

// The harness's only contact with time and with the device.
struct TimingHooks {
  std::function<Seconds()> now;
  std::function<void()> synchronize;  // Returns once the device has finished all that was started.
  // Set for a device that compiles. It grows when the device has, and is asked after each reading of the
  // clock.
  std::function<std::int64_t()> compilations;
  // Set for one side of an A/B run. Blocks until its next turn, and returns false when there are no more.
  std::function<bool()> await_turn;
  // Set for a device with a queue, which works while the host goes on. Hands it a step without waiting.
  std::function<void()> end_step;
  // May be set for such a device. Queues other work that lasts at least this long, and equally long each
  // time.
  std::function<void(Seconds)> fill_queue;

  // Needed for a load. Returns after this long, and hardly any later.
  std::function<void(Seconds)> wait;
};

// Sets a workload up, warms it up, times it, checks it, and reports all of that as events.
//
// Steps are timed in windows, with one wait for the device at the end of each. On a CPU a window is one step.
// On a device with a queue it is many, since the queue runs empty at each wait.
class Harness {
 public:
  // `unit` is that of the throughput. `log` gets a line for people at each milestone.
  Harness(TimingHooks hooks, Stopping stopping, std::string unit, Events& events, std::ostream& log);

  // `profile`, if given, has the workload to itself after the timing.
  void Run(const std::function<std::unique_ptr<Workload>()>& set_up,
           const std::function<void(Workload&)>& profile = {});

  // Once Run has returned.
  Workload& workload() { return *workload_; }

 private:
  // A shorter stretch can look precise while missing how the machine's speed wanders.
  static constexpr Seconds kShortestPreciseRun{2};

  struct Window {
    std::int64_t steps = 0;
    Work work;
    Seconds time{};
  };

  // The time since the last lap, with the device synchronised. Laps leave no gaps, so no work goes untimed.
  Seconds Lap();
  // Absent for a window in which the device compiled, which counts toward neither time nor work.
  std::optional<Window> TimeWindow(std::int64_t steps);
  bool MeasureWindow(std::int64_t steps);  // Returns whether it counted.
  std::int64_t NextWindow(std::optional<Seconds> budget) const;
  Seconds TrainingTime() const;
  double PrecisionToStopAt() const;
  bool ProgressIsDue();
  std::string RateSoFar() const;

  void Evaluate(Training& training);
  void WarmUp();
  void MeasureLatencies();
  void MeasureDeviceTime();
  // Each of these returns what stopped it.
  std::string Measure(Training* training);
  std::string MeasureForTime();
  std::string MeasureTurns();
  std::string MeasureEpochs(Training& training);
  std::string MeasureRequests(Generation& generation);

  Seconds MeasureRequest(Generation& generation);
  bool StepThroughEpoch(const Training& training, std::int64_t epoch);
  void ServeLoads(const OpenLoop& load, Batching& batching);
  LoadReport ServeLoad(const OpenLoop& load, double rate, Batching& batching,
                       const std::vector<std::int64_t>& sizes);

  void ReportScores(const Scores& scores);
  void ReportRequests(const Generation& generation);
  void ReportWork();
  void ReportWaiting();
  void ReportCompilation();

  TimingHooks hooks_;
  Stopping stopping_;
  std::string unit_;
  Events& events_;
  std::ostream& log_;

  std::unique_ptr<Workload> workload_;
  StepLog warmup_;
  StepLog measured_;
  Work total_;  // Of the measured steps.
  std::int64_t whole_epochs_ = 0;

  std::int64_t full_window_ = 1;  // In steps, as the warm-up found it.
  std::int64_t next_window_ = 1;  // Grows toward the full one, and starts again after a compilation.
  Seconds step_time_{};           // In the warm-up's last window.
  std::vector<double> latencies_;
  std::optional<Seconds> device_time_;  // Of a step for which the device need not wait.

  struct Compiling {
    std::int64_t seen = 0;
    bool in_last_lap = false;
    int windows_in_a_row = 0;
    Seconds time{};
    double work = 0;  // Of the steps that would have been measured.
  } compiling_;

  struct Requests {
    Work prefill;  // Of each.
    // In seconds, for each.
    std::vector<double> first_token;
    std::vector<double> per_token;
    std::vector<double> whole;
    int compiled_in_a_row = 0;
  } requests_;
  Seconds last_lap_{};
  Seconds last_progress_{};
};

}  // namespace regatta::runner
