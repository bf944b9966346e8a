#pragma once

#include <boost/asio/io_context.hpp>

#include <chrono>
#include <functional>
#include <memory>

namespace regatta {

// Calls one function later, on the agent's thread. Destroying it cancels the call.
class Timer {
 public:
  virtual ~Timer() = default;

  // Replaces any call that is still waiting.
  virtual void After(std::chrono::nanoseconds delay, std::function<void()> action) = 0;
  virtual void Cancel() = 0;
};

// Where the agent's state machine and its attempts get the time from, so that tests can set it.
class AgentClock {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  virtual ~AgentClock() = default;

  virtual TimePoint Now() const = 0;
  virtual std::unique_ptr<Timer> MakeTimer() = 0;
};

// The machine's steady clock, with timers that run on the io_context.
class RealClock final : public AgentClock {
 public:
  explicit RealClock(boost::asio::io_context& io) : io_(io) {}

  TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  std::unique_ptr<Timer> MakeTimer() override;

 private:
  boost::asio::io_context& io_;
};

}  // namespace regatta
