#include "base/rate_limiter.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;

TEST(RateLimiter, AllowsABurstAndThenTheRateToEachCaller) {
  RateLimiter throttle(2);
  const auto start = RateLimiter::Clock::now();
  for (int call = 0; call < 20; ++call) throttle.Admit(1, start);
  EXPECT_REFUSED(throttle.Admit(1, start + 499ms), "a token may make 2 a second");
  throttle.Admit(2, start);
  for (auto now = start + 500ms; now < start + 1min; now += 500ms) {
    throttle.Admit(1, now);
    EXPECT_REFUSED(throttle.Admit(1, now), "too many calls");
  }
}

}  // namespace
}  // namespace regatta
