#include "agent/process/clock.h"

#include <boost/asio/steady_timer.hpp>

namespace regatta {
namespace {

class AsioTimer final : public Timer {
 public:
  explicit AsioTimer(boost::asio::io_context& io) : timer_(io) {}

  void After(std::chrono::nanoseconds delay, std::function<void()> action) override {
    action_ = std::make_shared<std::function<void()>>(std::move(action));
    timer_.expires_after(delay);
    // Asio cannot cancel a wait that has already expired, so the handler checks that it is still wanted.
    timer_.async_wait([wanted = std::weak_ptr(action_)](boost::system::error_code /*cancelled*/) {
      if (const auto due = wanted.lock()) (*due)();
    });
  }

  void Cancel() override {
    action_.reset();
    timer_.cancel();
  }

 private:
  boost::asio::steady_timer timer_;
  std::shared_ptr<std::function<void()>> action_;
};

}  // namespace

std::unique_ptr<Timer> RealClock::MakeTimer() { return std::make_unique<AsioTimer>(io_); }

}  // namespace regatta
