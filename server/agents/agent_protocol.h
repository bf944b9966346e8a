#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "regatta/v1/access.pb.h"
#include "regatta/v1/agent_service.pb.h"
#include "server/monitoring/server_metrics.h"
#include "server/store/fleet/agents.h"

namespace regatta {

inline constexpr int kHeartbeatsPerLease = 6;

// What the server does with the messages on one agent's stream, without the stream itself. Its functions
// block on the database, and only one thread at a time may call them. If one throws, the stream must end.
class AgentProtocol {
 public:
  using Clock = std::chrono::steady_clock;

  // The parts of the server that it uses.
  struct Server {
    store::Database& database;
    ServerMetrics& metrics;
    std::string id;
    std::chrono::milliseconds lease;
    std::function<Clock::time_point()> now = [] { return Clock::now(); };
  };

  // `credential` is the one that the stream was opened with, and `send` queues a message to the agent.
  AgentProtocol(Server server, v1::Credential credential, std::function<void(v1::ConnectResponse)> send)
      : server_(std::move(server)), credential_(std::move(credential)), send_(std::move(send)) {}

  void Handle(const v1::ConnectRequest& request);

  // Checks for new work or a cancellation. The agent must have said Hello.
  void Wake();

  // Marks the agent offline, once the stream has ended. It does not throw.
  void Close();

  // These are empty until Hello.
  const AgentId& agent() const { return session_.agent; }
  const std::string& name() const { return name_; }

 private:
  void HandleHello(const v1::ConnectRequest::Hello& hello);
  void HandleHeartbeat(const v1::ConnectRequest::Heartbeat& heartbeat);
  void Renew(const v1::AgentState* state = nullptr);
  bool Resume(const v1::AttemptId& attempt);
  void Abandon();
  void Dispatch();
  void Settle(const v1::AttemptId& attempt, const v1::Outcome& outcome);

  Server server_;
  v1::Credential credential_;
  std::function<void(v1::ConnectResponse)> send_;

  bool has_hello_ = false;
  std::string name_;
  store::Session session_;
  std::optional<v1::AttemptId> held_;
  bool ready_ = false;
  std::string holding_back_;
  Clock::time_point next_idle_beat_ = Clock::time_point::min();
};

}  // namespace regatta
