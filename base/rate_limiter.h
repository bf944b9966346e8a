#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>

namespace regatta {

// Limits each caller to a number of calls a second, with bursts of up to ten seconds' worth. Any thread may
// call it.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateLimiter(int calls_per_second) : calls_per_second_(calls_per_second) {}

  // Counts a call, or throws kThrottled.
  void Admit(std::int64_t caller, Clock::time_point now = Clock::now());

 private:
  int calls_per_second_;
  std::mutex mutex_;
  // When each caller's calls so far would have ended at the allowed rate.
  std::map<std::int64_t, Clock::time_point> paid_until_;
  Clock::time_point forgot_at_;
};

}  // namespace regatta
