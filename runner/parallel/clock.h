#pragma once

#include <chrono>
#include <cstdint>

#include "runner/devices/device.h"
#include "runner/harness/request.h"
#include "runner/parallel/group.h"

namespace regatta::runner {

// A clock that reads the same on every rank, so that all of them stop at the same step. From one reading to
// the next it advances by the slowest rank's time. The time that it takes to agree is left out.
class SharedClock {
 public:
  SharedClock(const Device& device, const Group& group) : device_(device), group_(group) {}

  Seconds Now() {
    const Seconds own = std::chrono::steady_clock::now() - (alone() ? start_ : resumed_);
    if (alone()) return own;
    const auto compiled = static_cast<double>(device_.Compilations() - own_compilations_);
    own_compilations_ += static_cast<std::int64_t>(compiled);
    const std::vector<double> most = group_.Max({own.count(), compiled});
    compilations_ += static_cast<std::int64_t>(most[1]);
    resumed_ = std::chrono::steady_clock::now();
    return now_ += Seconds(most[0]);
  }

  // As of the last reading. It grows whenever any rank's device has compiled.
  std::int64_t compilations() const { return compilations_; }

 private:
  bool alone() const { return group_.size() == 1 && !device_.defers(); }

  const Device& device_;
  const Group& group_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point resumed_ = start_;
  Seconds now_{};
  std::int64_t own_compilations_ = 0;
  std::int64_t compilations_ = 0;
};

}  // namespace regatta::runner
