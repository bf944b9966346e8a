#pragma once

#include <boost/asio/io_context.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include "agent/process/clock.h"
#include "agent/settings/settings.h"
#include "base/durations.h"
#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

class Monitor;

// Gives a blob of the attempt's upload. It blocks, is called from another thread, and throws kUnavailable if
// asking again may help.
using BlobSource = std::function<std::string(const std::string& name, const std::stop_token& stop)>;

// A part of an attempt that runs in the background. It starts in its constructor and ends with an outcome.
class Activity {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_output;
    std::function<void(v1::Progress)> on_progress;
    // Called once, when none of its processes is left. It may destroy the Activity.
    std::function<void(v1::Outcome)> on_end;
    std::function<void()> on_events = [] {};  // The process has reported something, and so is not stuck.
  };

  virtual ~Activity() = default;

  // Ends it with this outcome, unless it is already ending.
  virtual void Stop(v1::Outcome outcome) = 0;
};

// The process that runs a task.
class Process : public Activity {
 public:
  // For a runner that takes turns with another.
  struct Turns {
    std::string side;
    Seconds expected{};             // About how long the turns will go on.
    std::function<void()> on_turn;  // Called whenever the runner waits for its next turn.
  };

  // Stops and continues it, so that it uses no CPU during the other side's turn.
  virtual void Pause() = 0;
  virtual void Resume() = 0;

  // Tells a runner that waits for a turn either to take one, or to finish.
  virtual void Signal(bool another_turn) = 0;
};

struct AttemptContext;

// Starts a task's process, or throws. It is StartTaskProcess, except in tests.
using ProcessStarter = std::function<std::unique_ptr<Process>(
    const AttemptContext&, const v1::Task&, Activity::Handlers, std::optional<Process::Turns>)>;

// The parts of the agent that an attempt uses. They all outlive the attempt.
struct AttemptContext {
  boost::asio::io_context& io;
  AgentClock& clock;
  const AgentSettings& settings;
  const v1::Agent& agent;
  Monitor& monitor;
  ProcessStarter start_process;
  BlobSource blobs;
  int host_lock = -1;  // The lock's descriptor, or -1 until this agent holds it.
};

}  // namespace regatta
