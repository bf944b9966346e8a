#include "bench/simulated_agent.h"

#include "base/durations.h"

namespace regatta {

SimulatedAgent::SimulatedAgent(boost::asio::io_context& io, Endpoint server, v1::Agent description,
                               const SharedBehaviour& behaviour)
    : io_(io),
      server_(std::move(server)),
      description_(std::move(description)),
      behaviour_(behaviour),
      link_timer_(io),
      run_timer_(io) {
  Connect();
}

void SimulatedAgent::Connect() {
  stream_ = Stream::Open(io_, server_,
                         {.on_message = [this](const v1::ConnectResponse& message) { OnMessage(message); },
                          .on_writable = [this] { Flush(); },
                          .on_closed = [this](const Error&) { OnClosed(); }});
  v1::ConnectRequest request;
  *request.mutable_hello()->mutable_agent() = description_;
  if (held_) *request.mutable_hello()->add_attempts() = *held_;
  stream_->Write(std::move(request));
}

void SimulatedAgent::OnClosed() {
  stream_.reset();
  welcomed_ = false;
  link_timer_.expires_after(backoff_.Next(interval_));
  link_timer_.async_wait([this](boost::system::error_code cancelled) {
    if (!cancelled && !stream_) Connect();
  });
}

void SimulatedAgent::OnMessage(const v1::ConnectResponse& message) {
  if (message.has_welcome()) {
    welcomed_ = next_step_due_ = true;
    interval_ =
        std::chrono::ceil<std::chrono::milliseconds>(FromProto(message.welcome().heartbeat_interval()));
    behaviour_.on_welcome();
    Beat();
  } else if (message.has_assignment()) {
    held_ = message.assignment().attempt();
    running_ = true;
    behaviour_.on_start(message.assignment().attempt());
    run_timer_.expires_after(FromProto(message.assignment().task().stopping().duration()));
    run_timer_.async_wait([this](boost::system::error_code) { End(); });
  } else if (message.has_abandon()) {
    run_timer_.cancel();
  } else if (message.has_settled()) {
    held_.reset();
    next_step_due_ = true;
    behaviour_.on_settled();
    Flush();
  }
}

void SimulatedAgent::Beat() {
  heartbeat_due_ = true;
  Flush();
  link_timer_.expires_after(interval_);
  link_timer_.async_wait([this](boost::system::error_code cancelled) {
    if (cancelled || !welcomed_) return;
    backoff_.Reset();
    Beat();
  });
}

void SimulatedAgent::End() {
  running_ = false;
  next_step_due_ = true;
  Flush();
}

void SimulatedAgent::Flush() {
  if (!welcomed_ || !stream_->writable()) return;
  v1::ConnectRequest request;
  if (std::exchange(heartbeat_due_, false)) {
    *request.mutable_heartbeat()->mutable_state() = behaviour_.state;
  } else if (running_ || !std::exchange(next_step_due_, false)) {
    return;
  } else if (held_) {
    *request.mutable_report()->mutable_attempt() = *held_;
    *request.mutable_report()->mutable_outcome() = behaviour_.outcome;
  } else {
    request.mutable_ready();
  }
  stream_->Write(std::move(request));
}

}  // namespace regatta
