#include "server/agents/agent_session.h"

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include <utility>

#include "base/durations.h"
#include "base/error.h"
#include "core/types/labels.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "rpc/status.h"
#include "server/agents/agent_connections.h"
#include "server/store/fleet/departures.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/logs.h"
#include "server/store/jobs/settlements.h"

namespace regatta {
namespace {

constexpr std::size_t kLargestOutbox = 64;
constexpr int kHeartbeatsPerLease = 6;

void CheckDescription(const v1::Agent& agent) {
  if (agent.ByteSizeLong() > limits::kDescriptionBytes)
    throw Invalid("an agent's description may have {} bytes", limits::kDescriptionBytes);
  if (!IsLabelWord(agent.name())) throw Invalid("'{}' cannot be an agent's name", agent.name());
  CheckLabels(agent.labels());
  if (Lookup(agent.labels(), "name") != agent.name())
    throw Invalid("an agent's label `name` must be its name");
  for (const v1::Runtime& runtime : agent.runtimes()) {
    if (runtime.devices().empty()) throw Invalid("the runtime '{}' has no device", runtime.name());
  }
}

}  // namespace

AgentSession::AgentSession(const Backend& backend, AgentConnections& connections)
    : backend_(backend), connections_(connections), strand_(backend.stream_workers.get_executor()) {}

AgentSession* AgentSession::Start(const Backend& backend, AgentConnections& connections,
                                  const grpc::CallbackServerContext& context) {
  const auto session = std::make_shared<AgentSession>(backend, connections);
  session->self_ = session;
  session->Post([&self = *session, authorization = AuthorizationOf(context), peer = context.peer()] {
    self.credential_ = Caller(self.backend_, authorization, peer, Permission::kBeAnAgent).credential();
    self.StartRead(&self.request_);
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
    ready_ ? Dispatch() : Renew();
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
    if (!has_hello_) return;
    spdlog::info("agent {} left", name_);
    connections_.Remove(session_.agent, this);
    try {
      store::CloseSession(backend_.database, session_);
    } catch (const std::exception& error) {
      spdlog::warn("agent {} counts as online for one more lease: {}", name_, error.what());
    }
  });
}

void AgentSession::Post(std::function<void()> step) {
  boost::asio::post(strand_, [this, self = shared_from_this(), step = std::move(step)] {
    if (ended_) return;
    try {
      step();
    } catch (const std::exception& error) {
      spdlog::warn("dropping agent {}: {}", name_, error.what());
      End(ToStatus(error));
    }
  });
}

void AgentSession::Handle(const v1::ConnectRequest& request) {
  if (request.has_hello() == has_hello_) throw Invalid("a stream opens with Hello, and has only one");
  switch (request.message_case()) {
    case v1::ConnectRequest::kHello:
      HandleHello(request.hello());
      break;
    case v1::ConnectRequest::kHeartbeat:
      if (request.ByteSizeLong() > limits::kStateBytes)
        throw Invalid("a heartbeat may have {} bytes", limits::kStateBytes);
      HandleHeartbeat(request.heartbeat());
      break;
    case v1::ConnectRequest::kReady:
      ready_ = !held_;  // Ready may have been sent before the agent received an assignment.
      Dispatch();
      break;
    case v1::ConnectRequest::kOutput:
      store::AppendLog(backend_.database, session_.agent, request.output().attempt(),
                       request.output().offset(), request.output().data());
      break;
    case v1::ConnectRequest::kUpdate:
      if (request.ByteSizeLong() > limits::kStateBytes) break;
      try {
        store::SetProgress(backend_.database, session_.agent, request.update().attempt(),
                           request.update().progress());
      } catch (const Error& error) {
        // Invalid progress from a child is dropped, and does not end the stream.
        if (error.kind() != Error::Kind::kInvalid) throw;
      }
      break;
    case v1::ConnectRequest::kReport: {
      Settle(request.report().attempt(), request.report().outcome());
      v1::ConnectResponse response;
      *response.mutable_settled() = request.report().attempt();
      Send(std::move(response));
      break;
    }
    case v1::ConnectRequest::kDescription:
      CheckDescription(request.description());
      store::UpdateRuntimes(backend_.database, session_, request.description());
      break;
    case v1::ConnectRequest::kLeave:
      store::Depart(backend_.database, session_.agent);
      break;
    case v1::ConnectRequest::MESSAGE_NOT_SET:
      break;  // From a newer agent.
  }
}

void AgentSession::HandleHello(const v1::ConnectRequest::Hello& hello) {
  if (hello.agent().id() != credential_.agent_id()) throw Forbidden("that credential is another agent's");
  CheckDescription(hello.agent());
  name_ = hello.agent().name();
  session_ = store::OpenSession(backend_.database, hello.agent(), backend_.id, backend_.lease);
  session_.credential = credential_.id();
  has_hello_ = true;
  connections_.Add(session_.agent, shared_from_this());
  spdlog::info("agent {} joined", name_);

  const std::optional<v1::AttemptId> current = store::CurrentAttempt(backend_.database, session_.agent);
  v1::ConnectResponse response;
  auto& welcome = *response.mutable_welcome();
  *welcome.mutable_heartbeat_interval() = ToProto(backend_.lease / kHeartbeatsPerLease);
  for (const v1::AttemptId& attempt : hello.attempts()) {
    auto& decision = *welcome.add_verdicts();
    *decision.mutable_attempt() = attempt;
    decision.set_log_size(store::LogSize(backend_.database, session_.agent, attempt));
    if (current && SameAttempt(*current, attempt)) {
      held_ = attempt;
      decision.set_keep(store::RenewLease(backend_.database, session_, held_));
    }
  }
  if (current && !held_) Settle(*current, MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentLost, ""));
  if (!held_) Renew();  // Throws if the credential was revoked before this greeting.
  Send(std::move(response));
}

void AgentSession::HandleHeartbeat(const v1::ConnectRequest::Heartbeat& heartbeat) {
  const std::string& holding_back = heartbeat.state().holding_back();
  if (!holding_back.empty()) ready_ = false;
  // Heartbeats are most of a large fleet's load, so only every second one is stored for an agent without a
  // lease.
  const bool has_news = std::exchange(holding_back_, holding_back) != holding_back;
  if (!held_ && !has_news && Clock::now() < next_idle_beat_) return;
  next_idle_beat_ =
      held_ ? Clock::time_point::min() : Clock::now() + (backend_.lease * 3 / 2 / kHeartbeatsPerLease);
  Renew(heartbeat.has_state() ? &heartbeat.state() : nullptr);
}

void AgentSession::Renew(const v1::AgentState* state) {
  if (store::RenewLease(backend_.database, session_, held_, state) || !held_) return;
  v1::ConnectResponse response;
  *response.mutable_abandon() = *held_;
  Send(std::move(response));
}

void AgentSession::Dispatch() {
  if (!ready_) return;
  const auto start = std::chrono::steady_clock::now();
  std::optional<store::Lease> lease = store::ClaimRun(backend_.database, session_);
  if (!lease) return;
  backend_.metrics.TimeDispatch(*lease, std::chrono::steady_clock::now() - start);
  ready_ = false;
  held_ = lease->attempt;
  v1::ConnectResponse response;
  *response.mutable_assignment()->mutable_attempt() = lease->attempt;
  *response.mutable_assignment()->mutable_task() = std::move(lease->task);
  Send(std::move(response));
}

void AgentSession::Settle(const v1::AttemptId& attempt, const v1::Outcome& outcome) {
  std::optional<store::Settlement> settlement;
  try {
    settlement = store::FinishAttempt(backend_.database, session_.agent, attempt, outcome);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kInvalid) throw;
    // The run is failed instead. The agent would otherwise resend, for ever, an outcome that cannot be
    // stored.
    settlement = store::FinishAttempt(backend_.database, session_.agent, attempt,
                                      MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadResult, error.what()));
  }
  if (held_ && SameAttempt(*held_, attempt)) held_.reset();
  if (settlement) backend_.metrics.Count(*settlement);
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
