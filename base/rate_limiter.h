#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>

namespace regatta {

// Lets each caller keep up a rate of calls, and spend ten seconds' worth at once. Any thread may call it.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateLimiter(int calls_per_second) : calls_per_second_(calls_per_second) {}

  // Counts a call, or throws kThrottled.
  void Admit(std::int64_t caller, Clock::time_point now = Clock::now());

 private:
  int calls_per_second_;
  std::mutex mutex_;
  std::map<std::int64_t, Clock::time_point> paid_until_;  // When each would be done, calling at the rate.
  Clock::time_point forgot_at_;
};

}  // namespace regatta
