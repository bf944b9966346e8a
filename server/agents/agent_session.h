#pragma once

#include <boost/asio/strand.hpp>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "regatta/v1/agent_service.pb.h"
#include "server/agents/agent_protocol.h"
#include "server/backend/backend.h"

namespace regatta {

class AgentConnections;

// The server's end of one agent's stream. It reads the next message only once the last is stored, which
// limits how fast an agent can send. Any failure ends the stream; the agent then reconnects, and its Hello
// restores the state.
class AgentSession final : public grpc::ServerBidiReactor<v1::ConnectRequest, v1::ConnectResponse>,
                           public std::enable_shared_from_this<AgentSession> {
 public:
  // The session owns itself until gRPC is done with it.
  static AgentSession* Start(const Backend& backend, AgentConnections& connections,
                             const grpc::CallbackServerContext& context);

  // Makes the session check for new work or a cancellation. Any thread may call this.
  void Wake();

  // Whether its heartbeats are held up behind a message that the server has yet to store. Any thread may ask.
  bool Backlogged() const;

  AgentSession(const Backend& backend, AgentConnections& connections);

 private:
  using Clock = std::chrono::steady_clock;

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override;

  // Runs the step on the strand, unless the stream has ended. Everything below runs there.
  void Post(std::function<void()> step);

  void Authenticate(const std::string& authorization, const std::string& peer);
  void Handle(const v1::ConnectRequest& request);
  void Send(v1::ConnectResponse response);
  void End(const grpc::Status& status);

  const Backend& backend_;
  AgentConnections& connections_;
  boost::asio::strand<boost::asio::thread_pool::executor_type> strand_;
  std::shared_ptr<AgentSession> self_;
  std::atomic<bool> woken_ = false;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();

  v1::ConnectRequest request_;
  std::deque<v1::ConnectResponse> outbox_;  // The first is being written.
  bool ended_ = false;

  std::optional<AgentProtocol> protocol_;  // Set once the credential has been checked.
};

}  // namespace regatta
