#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace regatta::runner {

// By name, such as `loss` and `val_accuracy`.
using Scores = std::map<std::string, double>;

// The side of a workload that learns from real data, epoch by epoch.
class Training {
 public:
  virtual ~Training() = default;

  virtual std::int64_t epochs() const = 0;
  virtual std::int64_t steps_per_epoch() const = 0;

  // Forgets all that warm-up taught, so that a time to accuracy starts from the initial weights.
  virtual void Restart() = 0;
  // Scores the epoch that has just been stepped through, and the model on the validation data.
  virtual Scores FinishEpoch() = 0;
};

// Something to measure. It is set up by its constructor and only steps: the harness owns the clock.
class Workload {
 public:
  virtual ~Workload() = default;

  // Starts one step, which the device may finish later. Returns the work in it, such as GFLOP or images.
  virtual double Step() = 0;

  // Called after the last step. Throws if what the steps computed is wrong.
  virtual void Check() = 0;

  // Whether a step gathers the work of several concurrent calls, so that its time is no latency.
  virtual bool pooled() const { return false; }

  // Null for a workload that is measured for a time instead of for epochs.
  virtual Training* training() { return nullptr; }
};

}  // namespace regatta::runner
