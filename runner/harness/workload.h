#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regatta::runner {

// By name, such as `loss` and `val_accuracy`.
using Scores = std::map<std::string, double>;

// What one step did.
struct Work {
  double amount = 0;  // In the throughput's unit, such as GFLOP or images.
  double flop = 0;    // Zero if the workload does not count them.
  double bytes = 0;   // That it read from the device's memory. Zero if the workload does not count them.
  std::int64_t samples = 0;                // In its batch.
  std::chrono::duration<double> waited{};  // For its input.

  Work& operator+=(const Work& more) {
    amount += more.amount;
    flop += more.flop;
    bytes += more.bytes;
    samples += more.samples;
    waited += more.waited;
    return *this;
  }
};

// Numbers that a step computed, by which two ways of computing it are compared.
struct Output {
  std::string name;
  std::vector<double> values;
  double tolerance = 0;  // For the distance between two right ones, as a share of their norm.
};

// A data set whose epoch time is to be projected from the throughput.
struct Projection {
  std::string name;
  double samples = 0;  // Or its work, if that is counted in another unit.
};

// The side of a workload that learns from real data, epoch by epoch.
class Training {
 public:
  virtual ~Training() = default;

  virtual std::int64_t epochs() const = 0;  // Zero only validates.
  virtual std::int64_t steps_per_epoch() const = 0;

  // Returns to the initial weights, so that warm-up does not shorten the time to accuracy.
  virtual void Restart() = 0;
  // Scores the epoch that has just been stepped through, and the model on the validation data.
  virtual Scores FinishEpoch() = 0;
};

// The side of a workload that generates text. A request is a prefill, which gives each sequence its first
// token, and then a step for each further token.
class Generation {
 public:
  virtual ~Generation() = default;

  virtual std::int64_t steps_per_request() const = 0;

  // Starts a request. Its work is the prompts' tokens, and its samples are the sequences.
  virtual Work Prefill() = 0;
};

// The side of a workload that serves requests, each of which is one sample.
class Batching {
 public:
  virtual ~Batching() = default;

  // Gets ready to serve, and returns the sizes of batch that it can take, in rising order.
  virtual std::vector<std::int64_t> PrepareBatches() = 0;

  // Starts a step of one of those sizes, which the device may finish later.
  virtual Work Serve(std::int64_t samples) = 0;
};

// The powers of two below `largest`, and then that. A library prepares itself anew for each shape, so a
// workload takes only a few.
inline std::vector<std::int64_t> UsualBatchSizes(std::int64_t largest) {
  std::vector<std::int64_t> sizes;
  for (std::int64_t size = 1; size < largest; size *= 2) sizes.push_back(size);
  sizes.push_back(largest);
  return sizes;
}

// Something to measure. It is set up by its constructor and only steps: the harness owns the clock.
class Workload {
 public:
  virtual ~Workload() = default;

  // Starts one step, which the device may finish later.
  virtual Work Step() = 0;

  // Called after the last step. Throws if what the steps computed is wrong.
  virtual void Check() = 0;

  // Goes back to the initial state and computes the first step again, without dropout or other randomness.
  virtual std::vector<Output> FirstStepOutputs() { return {}; }

  // Whether a step gathers the work of several concurrent calls, so that its time is no latency.
  virtual bool pooled() const { return false; }

  // Empty unless the throughput's unit differs from the one that the workload describes.
  virtual std::string unit() const { return ""; }

  // Used if no whole epoch is measured.
  virtual std::optional<Projection> projection() const { return std::nullopt; }

  // From now on, steps exchange nothing with other ranks. Returns false if they would then do nothing.
  virtual bool Isolate() { return false; }

  // Null for a workload that is measured for a time instead of for epochs.
  virtual Training* training() { return nullptr; }

  // Null for a workload that does not generate text.
  virtual Generation* generation() { return nullptr; }

  // Null for a workload that takes no `rate`.
  virtual Batching* batching() { return nullptr; }
};

}  // namespace regatta::runner
