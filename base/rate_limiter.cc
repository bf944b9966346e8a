#include "base/rate_limiter.h"

#include <algorithm>

#include "base/error.h"

namespace regatta {

void RateLimiter::Admit(std::int64_t caller, Clock::time_point now) {
  constexpr std::chrono::seconds kBurst{10};
  const std::scoped_lock lock(mutex_);
  if (now - forgot_at_ > kBurst) {
    std::erase_if(paid_until_, [&](const auto& entry) { return entry.second < now; });
    forgot_at_ = now;
  }
  Clock::time_point& paid_until = paid_until_[caller];
  const auto after =
      std::max(paid_until, now) + (Clock::duration(std::chrono::seconds(1)) / calls_per_second_);
  if (after - now > kBurst)
    throw Error(Error::Kind::kThrottled, "too many calls: a token may make {} a second", calls_per_second_);
  paid_until = after;
}

}  // namespace regatta
