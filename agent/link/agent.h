#pragma once

#include <boost/asio/io_context.hpp>

#include <map>
#include <memory>
#include <optional>

#include "agent/attempt/execution.h"
#include "agent/attempt/task_process.h"
#include "agent/link/backoff.h"
#include "agent/link/spool.h"
#include "agent/link/stream.h"
#include "agent/sampling/monitor.h"
#include "agent/sampling/only_when.h"
#include "agent/settings/settings.h"

namespace regatta {

// The agent's state machine. It keeps a stream to the server, and works on one attempt at a time: it takes
// it, runs it, reports it, and forgets it once the server has stored it. An attempt continues while the
// stream is down. Everything runs on the io_context's one thread.
class Agent {
 public:
  // How it reaches the world. Tests replace these.
  struct Dependencies {
    AgentClock& clock;
    std::function<std::unique_ptr<Stream>(boost::asio::io_context&, Endpoint&, Stream::Handlers)>
        open_stream = Stream::Open;
    ProcessStarter start_process = StartTaskProcess;
  };

  // If `unhealthy` is not empty, the agent takes no work, and gives that as the reason.
  Agent(boost::asio::io_context& io, const AgentSettings& settings, Endpoint server, Monitor& monitor,
        Dependencies dependencies, std::string unhealthy = "");

  // Hands any running attempt back, and then stops the io_context.
  void Shutdown();

  // Set if the agent stopped because the server refused it.
  const std::optional<Error>& refusal() const { return refusal_; }

 private:
  // What has been sent and received on the current stream. It is reset for each new stream.
  struct StreamState {
    bool welcomed = false;
    bool heartbeat_due = false;
    bool description_due = false;
    bool asked_for_work = false;
    bool reported = false;
    bool sent_leave = false;
    std::int64_t log_sent = 0;
  };

  void Connect();
  void OnClosed(const Error& why);
  void OnMessage(const v1::ConnectResponse& message);
  void OnWelcome(const v1::ConnectResponse::Welcome& welcome);
  void Begin(const v1::ConnectResponse::Assignment& assignment);
  void Abandon(const v1::AttemptId& attempt);
  void OnEnd(v1::Outcome outcome);
  void Forget(const v1::AttemptId& attempt);
  bool Holds(const v1::AttemptId& attempt) const;

  void CheckOnlyWhen();
  void CheckFitness();
  void UpdateHoldingBack();
  void WatchIdleness();
  void AwaitHeartbeat();
  void FlushSoon();
  void Flush();
  std::optional<v1::ConnectRequest> NextMessage();
  void LeaveIfDone();

  boost::asio::io_context& io_;
  Dependencies dependencies_;
  const AgentSettings& settings_;
  Endpoint server_;
  Monitor& monitor_;
  v1::Agent description_;
  std::string installation_;
  Spool spool_;

  std::optional<Spool::Report> held_;  // The current attempt. Its outcome is set once it has ended.
  std::unique_ptr<Execution> execution_;
  AgentClock::TimePoint started_ = dependencies_.clock.Now();
  AgentClock::TimePoint assigned_;
  std::optional<v1::Progress> progress_;

  std::unique_ptr<Stream> stream_;
  StreamState stream_state_;
  Backoff backoff_;
  std::chrono::milliseconds heartbeat_interval_ = std::chrono::seconds(5);
  // Times the next heartbeat or, without a stream, the next connection.
  std::unique_ptr<Timer> link_timer_;
  std::unique_ptr<Timer> flush_timer_;
  bool flush_due_ = false;
  bool may_stream_ = false;  // Set by the flush timer, and cleared once all of the log is sent.
  std::map<std::string, std::string> connection_errors_;  // The last error logged for each server.

  OnlyWhen only_when_;
  std::unique_ptr<Timer> only_when_timer_;
  std::string unhealthy_;
  std::string unmet_condition_;  // Of --only-when.
  std::string unfit_;
  std::string holding_back_;  // The first of those three that is not empty.

  std::unique_ptr<Timer> idle_timer_;
  bool leaving_ = false;
  std::unique_ptr<Timer> leave_timer_;
  std::optional<Error> refusal_;
};

}  // namespace regatta
