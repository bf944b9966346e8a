#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <memory>
#include <optional>

#include "agent/link/backoff.h"
#include "agent/link/stream.h"

namespace regatta {

// Speaks the agent's protocol on a connection of its own, and runs nothing: an attempt lasts for its task's
// duration, or no time without one. Everything happens on the io_context's thread.
class SimulatedAgent {
 public:
  // What a fleet of them shares.
  struct SharedBehaviour {
    v1::AgentState state;
    v1::Outcome outcome;
    std::function<void()> on_welcome;
    std::function<void(const v1::AttemptId&)> on_start;
    std::function<void()> on_settled;
  };

  SimulatedAgent(boost::asio::io_context& io, Endpoint server, v1::Agent description,
                 const SharedBehaviour& behaviour);

 private:
  void Connect();
  void OnClosed();
  void OnMessage(const v1::ConnectResponse& message);
  void Beat();
  void End();
  void Flush();

  boost::asio::io_context& io_;
  Endpoint server_;
  v1::Agent description_;
  const SharedBehaviour& behaviour_;

  std::unique_ptr<Stream> stream_;
  Backoff backoff_;
  std::chrono::milliseconds interval_ = std::chrono::seconds(5);
  boost::asio::steady_timer link_timer_;
  boost::asio::steady_timer run_timer_;

  std::optional<v1::AttemptId> held_;
  bool running_ = false;
  bool welcomed_ = false;
  bool heartbeat_due_ = false;
  bool next_step_due_ = false;  // A report or, without an attempt, a request for work.
};

}  // namespace regatta
