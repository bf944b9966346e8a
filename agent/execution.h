#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "agent/child.h"
#include "agent/findings.h"
#include "agent/probes/cgroup.h"
#include "agent/settings.h"

namespace regatta {

// One attempt on this machine: the wait for the host, the runner, its timeout, and the outcome.
class Execution {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_output;
    std::function<void(v1::Progress)> on_progress;
    // Called once, when no process of the attempt is left. It may destroy the Execution.
    std::function<void(v1::Outcome)> on_end;
  };

  Execution(boost::asio::io_context& io, const AgentSettings& settings, v1::Task task, Handlers handlers);

  // Ends the attempt with this outcome, unless it is already ending.
  void Stop(v1::Outcome outcome);

 private:
  void AwaitTurn(std::chrono::milliseconds delay);
  void Start(Descriptor turn);
  void OnExit(int wait_status);
  void End(v1::Outcome outcome);

  boost::asio::io_context& io_;
  const AgentSettings& settings_;
  v1::Task task_;
  Handlers handlers_;
  boost::asio::steady_timer timer_;  // For the next look at the host's lock, and then for the timeout.

  std::unique_ptr<Child> child_;
  Findings findings_;
  std::optional<v1::Outcome> forced_;
  bool ended_ = false;

  Cgroup cgroup_;
  int usable_cpus_ = 1;
  std::int64_t throttled_before_ = 0;
  std::int64_t kills_before_ = 0;
};

}  // namespace regatta
