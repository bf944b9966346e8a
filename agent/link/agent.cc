#include "agent/link/agent.h"

#include <spdlog/spdlog.h>

#include <random>

#include "agent/attempt/fitness.h"
#include "agent/attempt/upload_cache.h"
#include "agent/link/describe.h"
#include "agent/link/enrolment.h"
#include "agent/process/folder_removal.h"
#include "base/durations.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;

// Output is sent in batches this far apart, so that sending it does not slow the benchmark down.
constexpr auto kFlushDelay = 200ms;
constexpr auto kTimeToReport = 3s;
constexpr std::size_t kLogChunkBytes = 64 << 10;

v1::Outcome HandedBack() { return MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentStopped, ""); }

}  // namespace

Agent::Agent(boost::asio::io_context& io, const AgentSettings& settings, Endpoint server, Monitor& monitor,
             Dependencies dependencies, std::string unhealthy)
    : io_(io),
      dependencies_(std::move(dependencies)),
      settings_(settings),
      server_(std::move(server)),
      monitor_(monitor),
      description_(DescribeAgent(settings, monitor.inventory())),
      installation_(InstallationOf(settings)),
      spool_(settings.state / "spool"),
      held_(spool_.Recover()),
      link_timer_(dependencies_.clock.MakeTimer()),
      flush_timer_(dependencies_.clock.MakeTimer()),
      only_when_(settings.only_when),
      only_when_timer_(dependencies_.clock.MakeTimer()),
      unhealthy_(std::move(unhealthy)),
      idle_timer_(dependencies_.clock.MakeTimer()),
      leave_timer_(dependencies_.clock.MakeTimer()) {
  server_.turn = std::random_device()();  // Spreads a fleet over its servers.
  DiscardContents(settings.state / "scratch");
  CheckFitness();
  WatchIdleness();
  if (!settings.only_when.empty()) CheckOnlyWhen();
  Connect();
}

void Agent::Shutdown() {
  leaving_ = true;
  if (execution_) execution_->Stop(HandedBack());
  Flush();
  LeaveIfDone();
}

void Agent::Connect() {
  if (stream_) return;
  stream_ = dependencies_.open_stream(
      io_, server_,
      {.on_message = [this](const v1::ConnectResponse& message) { OnMessage(message); },
       .on_writable = [this] { Flush(); },
       .on_closed = [this](const Error& why) { OnClosed(why); }});
  v1::ConnectRequest request;
  *request.mutable_hello()->mutable_agent() = description_;
  request.mutable_hello()->set_installation(installation_);
  *request.mutable_hello()->mutable_uptime() = ToProto(dependencies_.clock.Now() - started_);
  if (held_) *request.mutable_hello()->add_attempts() = held_->attempt();
  stream_->Write(std::move(request));
}

void Agent::OnClosed(const Error& why) {
  const bool refused = (!stream_state_.welcomed && why.kind() == Error::Kind::kInvalid) ||
                       why.kind() == Error::Kind::kUnknownCaller || why.kind() == Error::Kind::kForbidden;
  stream_.reset();
  stream_state_ = {};
  if (refused && !leaving_) refusal_ = why;
  if (refused || leaving_) {
    Shutdown();
    return;
  }
  if (std::exchange(connection_errors_[server_.Current()], why.what()) != why.what()) {
    spdlog::warn("no connection to {}, will keep trying: {}", server_.Current(), why.what());
  }
  ++server_.turn;
  // Retries are at most one heartbeat interval apart, so that the agent reconnects before its lease runs out
  // after an outage.
  link_timer_->After(backoff_.Next(heartbeat_interval_), [this] { Connect(); });
}

void Agent::OnMessage(const v1::ConnectResponse& message) {
  switch (message.message_case()) {
    case v1::ConnectResponse::kWelcome:
      OnWelcome(message.welcome());
      break;
    case v1::ConnectResponse::kAssignment:
      Begin(message.assignment());
      break;
    case v1::ConnectResponse::kAbandon:
      Abandon(message.abandon());
      break;
    case v1::ConnectResponse::kSettled:
      Forget(message.settled());
      break;
    case v1::ConnectResponse::MESSAGE_NOT_SET:
      break;  // From a newer server.
  }
  Flush();
}

void Agent::OnWelcome(const v1::ConnectResponse::Welcome& welcome) {
  spdlog::info("joined {} as {}", server_.Current(), description_.name());
  stream_state_.welcomed = true;
  stream_state_.heartbeat_due = true;
  may_stream_ = true;
  heartbeat_interval_ = std::chrono::ceil<std::chrono::milliseconds>(FromProto(welcome.heartbeat_interval()));
  AwaitHeartbeat();
  for (const auto& decision : welcome.verdicts()) {
    stream_state_.log_sent = decision.log_size();
    if (!decision.keep()) Abandon(decision.attempt());
  }
}

void Agent::Begin(const v1::ConnectResponse::Assignment& assignment) {
  spdlog::info("run {}: starting {}", assignment.attempt().run_id(), assignment.task().workload());
  *held_.emplace().mutable_attempt() = assignment.attempt();
  stream_state_.asked_for_work = false;
  assigned_ = dependencies_.clock.Now();
  spool_.Begin(assignment.attempt());
  CheckFitness();
  const auto on_output = [this](std::string_view bytes) {
    spool_.AppendLog(bytes);
    FlushSoon();
  };
  const auto on_progress = [this](v1::Progress progress) {
    progress_ = std::move(progress);
    FlushSoon();
  };
  execution_ = std::make_unique<Execution>(
      AttemptContext{io_, dependencies_.clock, settings_, description_, monitor_, dependencies_.start_process,
                     ServersBlobs(server_, assignment.attempt())},
      assignment.task(), Execution::Handlers{on_output, on_progress, [this](v1::Outcome outcome) {
                                               OnEnd(std::move(outcome));
                                             }});
  if (leaving_) execution_->Stop(HandedBack());
  if (!unfit_.empty()) execution_->Stop(MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentUnfit, ""));
}

void Agent::Abandon(const v1::AttemptId& attempt) {
  if (execution_ && Holds(attempt))
    execution_->Stop(MakeOutcome(v1::RUN_STATE_CANCELLED, reason::kCancelled, ""));
}

void Agent::OnEnd(v1::Outcome outcome) {
  if (!held_) return;
  Spool::Report& report = *held_;
  spdlog::info("run {}: {} {}", report.attempt().run_id(), StateName(outcome.state()), outcome.reason());
  progress_.reset();
  *outcome.mutable_duration() = ToProto(dependencies_.clock.Now() - assigned_);
  *report.mutable_outcome() = std::move(outcome);
  spool_.Finish(report);
  execution_.reset();
  if (report.outcome().reason() == reason::kAgentUnfit) CheckFitness();
  Flush();
  LeaveIfDone();
}

void Agent::Forget(const v1::AttemptId& attempt) {
  if (execution_ || !Holds(attempt)) return;
  spool_.Clear();
  held_.reset();
  stream_state_.reported = false;
  stream_state_.log_sent = 0;
  WatchIdleness();
  LeaveIfDone();
}

bool Agent::Holds(const v1::AttemptId& attempt) const {
  return held_ && SameAttempt(held_->attempt(), attempt);
}

void Agent::CheckOnlyWhen() {
  unmet_condition_ = only_when_.WhyHoldBack(monitor_.State());
  UpdateHoldingBack();
  if (execution_ && !unmet_condition_.empty())
    execution_->Stop(MakeOutcome(v1::RUN_STATE_QUEUED, reason::kOwnerReturned, ""));
  only_when_timer_->After(1s, [this] { CheckOnlyWhen(); });
}

void Agent::CheckFitness() {
  unfit_ = WhyUnfit(settings_);
  UpdateHoldingBack();
}

void Agent::UpdateHoldingBack() {
  std::string why = unmet_condition_.empty() ? unfit_ : unmet_condition_;
  if (!unhealthy_.empty()) why = unhealthy_;
  if (std::exchange(holding_back_, why) == why) return;
  spdlog::info("{}", why.empty() ? "taking work again" : "holding back: " + why);
  stream_state_.heartbeat_due = true;
  if (!why.empty()) stream_state_.asked_for_work = false;
  Flush();
}

void Agent::WatchIdleness() {
  if (!settings_.longest_idle) return;
  idle_timer_->After(*settings_.longest_idle, [this] {
    if (held_) return;  // Forget restarts this timer.
    spdlog::info("stopping, since no work has come");
    Shutdown();
  });
}

void Agent::AwaitHeartbeat() {
  link_timer_->After(heartbeat_interval_, [this] {
    if (!stream_state_.welcomed) return;
    // The backoff is reset here and not on connecting, so that a server which drops each connection is not
    // retried rapidly.
    backoff_.Reset();
    connection_errors_.clear();
    stream_state_.heartbeat_due = true;
    // A fit agent checks only before each run, so that an idle one does not keep its disk awake.
    if (!unfit_.empty()) CheckFitness();
    if (!execution_) stream_state_.description_due |= RefreshRuntimes(settings_, description_);
    Flush();
    AwaitHeartbeat();
  });
}

void Agent::FlushSoon() {
  if (std::exchange(flush_due_, true)) return;
  flush_timer_->After(kFlushDelay, [this] {
    flush_due_ = false;
    may_stream_ = true;
    Flush();
  });
}

void Agent::Flush() {
  if (!stream_state_.welcomed || !stream_->writable()) return;
  if (std::optional<v1::ConnectRequest> request = NextMessage()) stream_->Write(std::move(*request));
}

std::optional<v1::ConnectRequest> Agent::NextMessage() {
  v1::ConnectRequest request;
  if (std::exchange(stream_state_.heartbeat_due, false)) {
    v1::AgentState& state = *request.mutable_heartbeat()->mutable_state() = monitor_.State();
    state.set_holding_back(holding_back_);
    return request;
  }
  if (std::exchange(stream_state_.description_due, false)) {
    *request.mutable_description() = description_;
    return request;
  }
  if (!held_ && leaving_ && settings_.ephemeral && !std::exchange(stream_state_.sent_leave, true)) {
    request.mutable_leave();
    return request;
  }
  if (!held_) {
    if (leaving_ || !holding_back_.empty() || std::exchange(stream_state_.asked_for_work, true))
      return std::nullopt;
    request.mutable_ready();
    return request;
  }
  if (!may_stream_ && execution_) return std::nullopt;
  if (progress_) {
    *request.mutable_update()->mutable_attempt() = held_->attempt();
    *request.mutable_update()->mutable_progress() = std::move(*progress_);
    progress_.reset();
    return request;
  }
  if (std::string data = spool_.ReadLog(stream_state_.log_sent, kLogChunkBytes); !data.empty()) {
    *request.mutable_output()->mutable_attempt() = held_->attempt();
    request.mutable_output()->set_offset(stream_state_.log_sent);
    stream_state_.log_sent += std::ssize(data);
    may_stream_ = data.size() == kLogChunkBytes;
    request.mutable_output()->set_data(std::move(data));
    return request;
  }
  if (execution_ || std::exchange(stream_state_.reported, true)) return std::nullopt;
  *request.mutable_report() = *held_;
  return request;
}

void Agent::LeaveIfDone() {
  if (!leaving_ || execution_) return;
  if (!stream_) {
    io_.stop();
    return;
  }
  // An outcome that cannot be settled in time waits in the spool for the next start.
  leave_timer_->After(held_ || settings_.ephemeral ? kTimeToReport : 0s, [this] {
    if (stream_ && !execution_) stream_->Cancel();
  });
}

}  // namespace regatta
