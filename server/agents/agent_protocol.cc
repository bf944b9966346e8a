#include "server/agents/agent_protocol.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/durations.h"
#include "base/error.h"
#include "core/types/labels.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "server/store/fleet/departures.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/logs.h"
#include "server/store/jobs/settlements.h"

namespace regatta {
namespace {

constexpr int kMostAttemptsListed = 100;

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

void AgentProtocol::Wake() {
  if (ready_) {
    Dispatch();
  } else if (!store::RenewLease(server_.database, session_, held_) && held_ &&
             store::CurrentAttempt(server_.database, session_.agent)) {
    // An attempt whose lease ran out is left to the agent's next message, which may resume it.
    Abandon();
  }
}

void AgentProtocol::Close() {
  if (!has_hello_) return;
  spdlog::info("agent {} left", name_);
  try {
    store::CloseSession(server_.database, session_);
  } catch (const std::exception& error) {
    spdlog::warn("agent {} counts as online for one more lease: {}", name_, error.what());
  }
}

void AgentProtocol::Handle(const v1::ConnectRequest& request) {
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
      store::AppendLog(server_.database, session_.agent, request.output().attempt(),
                       request.output().offset(), request.output().data());
      break;
    case v1::ConnectRequest::kUpdate:
      if (request.ByteSizeLong() > limits::kStateBytes) break;
      try {
        store::SetProgress(server_.database, session_.agent, request.update().attempt(),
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
      send_(std::move(response));
      break;
    }
    case v1::ConnectRequest::kDescription:
      CheckDescription(request.description());
      store::UpdateRuntimes(server_.database, session_, request.description());
      break;
    case v1::ConnectRequest::kLeave:
      store::Depart(server_.database, session_.agent);
      break;
    case v1::ConnectRequest::MESSAGE_NOT_SET:
      break;  // From a newer agent.
  }
}

void AgentProtocol::HandleHello(const v1::ConnectRequest::Hello& hello) {
  if (hello.agent().id() != credential_.agent_id()) throw Forbidden("that credential is another agent's");
  CheckDescription(hello.agent());
  if (hello.installation().size() > limits::kValueBytes || hello.attempts_size() > kMostAttemptsListed)
    throw Invalid("an agent may list {} attempts, and name its installation in {} bytes", kMostAttemptsListed,
                  limits::kValueBytes);
  name_ = hello.agent().name();
  session_ = store::OpenSession(server_.database, hello.agent(), server_.id, server_.lease,
                                {.installation = hello.installation(), .uptime = FromProto(hello.uptime())});
  session_.credential = credential_.id();
  has_hello_ = true;
  spdlog::info("agent {} joined", name_);

  for (const v1::AttemptId& attempt : hello.attempts()) Resume(attempt);
  const std::optional<v1::AttemptId> current = store::CurrentAttempt(server_.database, session_.agent);
  v1::ConnectResponse response;
  auto& welcome = *response.mutable_welcome();
  *welcome.mutable_heartbeat_interval() = ToProto(server_.lease / kHeartbeatsPerLease);
  for (const v1::AttemptId& attempt : hello.attempts()) {
    auto& decision = *welcome.add_verdicts();
    *decision.mutable_attempt() = attempt;
    decision.set_log_size(store::LogSize(server_.database, session_.agent, attempt));
    if (current && SameAttempt(*current, attempt)) {
      held_ = attempt;
      decision.set_keep(store::RenewLease(server_.database, session_, held_));
    }
  }
  if (current && !held_) Settle(*current, MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentLost, ""));
  if (!held_) Renew();  // Throws if the credential was revoked before this greeting.
  send_(std::move(response));
}

void AgentProtocol::HandleHeartbeat(const v1::ConnectRequest::Heartbeat& heartbeat) {
  const std::string& holding_back = heartbeat.state().holding_back();
  if (!holding_back.empty()) ready_ = false;
  // Heartbeats are most of a large fleet's load, so only every second one is stored for an agent without a
  // lease.
  const bool has_news = std::exchange(holding_back_, holding_back) != holding_back;
  if (!held_ && !has_news && server_.now() < next_idle_beat_) return;
  next_idle_beat_ =
      held_ ? Clock::time_point::min() : server_.now() + (server_.lease * 3 / 2 / kHeartbeatsPerLease);
  Renew(heartbeat.has_state() ? &heartbeat.state() : nullptr);
}

void AgentProtocol::Renew(const v1::AgentState* state) {
  if (store::RenewLease(server_.database, session_, held_, state) || !held_) return;
  if (!Resume(*held_)) Abandon();
}

bool AgentProtocol::Resume(const v1::AttemptId& attempt) {
  const bool resumed = store::ResumeAttempt(server_.database, session_, attempt);
  if (resumed) spdlog::info("agent {} still has run {}, which goes on", name_, attempt.run_id());
  return resumed;
}

void AgentProtocol::Abandon() {
  if (!held_) return;
  v1::ConnectResponse response;
  *response.mutable_abandon() = *held_;
  send_(std::move(response));
}

void AgentProtocol::Dispatch() {
  if (!ready_) return;
  const auto start = std::chrono::steady_clock::now();
  std::optional<store::Lease> lease = store::ClaimRun(server_.database, session_);
  if (!lease) return;
  server_.metrics.TimeDispatch(*lease, std::chrono::steady_clock::now() - start);
  ready_ = false;
  held_ = lease->attempt;
  v1::ConnectResponse response;
  *response.mutable_assignment()->mutable_attempt() = lease->attempt;
  *response.mutable_assignment()->mutable_task() = std::move(lease->task);
  send_(std::move(response));
}

void AgentProtocol::Settle(const v1::AttemptId& attempt, const v1::Outcome& outcome) {
  std::optional<store::Settlement> settlement;
  try {
    settlement = store::FinishAttempt(server_.database, session_.agent, attempt, outcome);
    const bool ran_to_its_end = IsFinal(outcome.state()) && outcome.state() != v1::RUN_STATE_CANCELLED;
    if (!settlement && ran_to_its_end && Resume(attempt))
      settlement = store::FinishAttempt(server_.database, session_.agent, attempt, outcome);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kInvalid) throw;
    // The run is failed instead. The agent would otherwise resend, for ever, an outcome that cannot be
    // stored.
    settlement = store::FinishAttempt(server_.database, session_.agent, attempt,
                                      MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadResult, error.what()));
  }
  if (held_ && SameAttempt(*held_, attempt)) held_.reset();
  if (settlement) server_.metrics.Count(*settlement);
}

}  // namespace regatta
