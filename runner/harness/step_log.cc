#include "runner/harness/step_log.h"

namespace regatta::runner {
namespace {

void PoolPairs(std::vector<double>& values) {
  for (std::size_t i = 0; i < values.size() / 2; ++i) values[i] = values[2 * i] + values[(2 * i) + 1];
  values.resize(values.size() / 2);
}

}  // namespace

StepLog::StepLog(std::size_t capacity) : capacity_(capacity) {
  seconds_.reserve(capacity);
  work_.reserve(capacity);
}

void StepLog::Add(Seconds time, double work, std::int64_t steps) {
  if (windows_ % windows_per_entry_ == 0) {
    if (seconds_.size() == capacity_) {
      PoolPairs(seconds_);
      PoolPairs(work_);
      windows_per_entry_ *= 2;
    }
    seconds_.push_back(0);
    work_.push_back(0);
  }
  seconds_.back() += time.count();
  work_.back() += work;
  elapsed_ += time;
  steps_ += steps;
  ++windows_;
}

}  // namespace regatta::runner
