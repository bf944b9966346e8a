#include "server/agents/agent_session.h"

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include <utility>

#include "base/error.h"
#include "rpc/status.h"
#include "server/agents/agent_connections.h"

namespace regatta {
namespace {

constexpr std::size_t kLargestOutbox = 64;

}  // namespace

AgentSession::AgentSession(const Backend& backend, AgentConnections& connections)
    : backend_(backend), connections_(connections), strand_(backend.stream_workers.get_executor()) {}

AgentSession* AgentSession::Start(const Backend& backend, AgentConnections& connections,
                                  const grpc::CallbackServerContext& context) {
  const auto session = std::make_shared<AgentSession>(backend, connections);
  session->self_ = session;
  session->Post([&self = *session, authorization = AuthorizationOf(context), peer = context.peer()] {
    self.Authenticate(authorization, peer);
  });
  return session.get();
}

bool AgentSession::Backlogged() const {
  return waiting_since_.load() < Clock::now() - (backend_.lease / kHeartbeatsPerLease);
}

void AgentSession::Wake() {
  if (woken_.exchange(true)) return;
  Post([this] {
    woken_ = false;
    if (protocol_) protocol_->Wake();
  });
}

void AgentSession::OnReadDone(bool ok) {
  if (ok) waiting_since_ = Clock::now();
  Post([this, ok] {
    // Moved out, so that a large message is freed after this step.
    const v1::ConnectRequest request = std::exchange(request_, {});
    if (ok) Handle(request);
    waiting_since_ = Clock::time_point::max();
    ok && !request.has_leave() ? StartRead(&request_) : End(grpc::Status::OK);
  });
}

void AgentSession::OnWriteDone(bool ok) {
  Post([this, ok] {
    outbox_.pop_front();
    if (!ok) {
      End(grpc::Status::CANCELLED);
    } else if (!outbox_.empty()) {
      StartWrite(&outbox_.front());
    }
  });
}

void AgentSession::OnCancel() {
  Post([this] { End(grpc::Status::CANCELLED); });
}

void AgentSession::OnDone() {
  boost::asio::post(strand_, [this, self = std::move(self_)] {
    if (!protocol_) return;
    connections_.Remove(protocol_->agent(), this);
    protocol_->Close();
  });
}

void AgentSession::Post(std::function<void()> step) {
  boost::asio::post(strand_, [this, self = shared_from_this(), step = std::move(step)] {
    if (ended_) return;
    try {
      step();
    } catch (const std::exception& error) {
      spdlog::warn("dropping agent {}: {}", protocol_ ? protocol_->name() : "", error.what());
      End(ToStatus(error));
    }
  });
}

void AgentSession::Authenticate(const std::string& authorization, const std::string& peer) {
  const Caller caller(backend_, authorization, peer, Permission::kBeAnAgent);
  protocol_.emplace(AgentProtocol::Server{.database = backend_.database,
                                          .metrics = backend_.metrics,
                                          .id = backend_.id,
                                          .lease = backend_.lease},
                    caller.credential(), [this](v1::ConnectResponse response) { Send(std::move(response)); });
  StartRead(&request_);
}

void AgentSession::Handle(const v1::ConnectRequest& request) {
  if (!protocol_) return;
  protocol_->Handle(request);
  if (request.has_hello()) connections_.Add(protocol_->agent(), shared_from_this());
}

void AgentSession::Send(v1::ConnectResponse response) {
  if (outbox_.size() >= kLargestOutbox) throw Unavailable("the agent has stopped reading");
  outbox_.push_back(std::move(response));
  if (outbox_.size() == 1) StartWrite(&outbox_.front());
}

void AgentSession::End(const grpc::Status& status) {
  ended_ = true;
  Finish(status);
}

}  // namespace regatta
