#pragma once

#include <cstdint>
#include <vector>

#include "runner/harness/request.h"

namespace regatta::runner {

// The time and work of each window of steps, in bounded memory. When it is full, neighbouring entries are
// pooled in pairs: totals stay exact, and only the single windows' times are given up.
class StepLog {
 public:
  // The capacity must be even.
  explicit StepLog(std::size_t capacity);

  void Add(Seconds time, double work, std::int64_t steps = 1);

  const std::vector<double>& seconds() const { return seconds_; }
  const std::vector<double>& work() const { return work_; }
  std::int64_t steps() const { return steps_; }
  std::int64_t windows() const { return windows_; }
  Seconds elapsed() const { return elapsed_; }
  // Whether some entry covers several steps.
  bool pooled() const { return steps_ > std::ssize(seconds_); }

  // When the next step should end, if it takes as long as the others. There must have been one.
  Seconds ElapsedAfterNext() const { return elapsed_ + (elapsed_ / steps_); }

 private:
  std::size_t capacity_;
  std::vector<double> seconds_;
  std::vector<double> work_;
  std::int64_t steps_ = 0;
  std::int64_t windows_ = 0;
  std::int64_t windows_per_entry_ = 1;
  Seconds elapsed_{};
};

}  // namespace regatta::runner
