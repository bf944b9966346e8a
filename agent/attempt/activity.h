#pragma once

#include <boost/asio/io_context.hpp>

#include <functional>
#include <stop_token>
#include <string_view>

#include "agent/settings/settings.h"
#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

class Monitor;

// Gives a blob of the attempt's upload. It blocks, is called from another thread, and throws kUnavailable if
// asking again may help.
using BlobSource = std::function<std::string(const std::string& name, const std::stop_token& stop)>;

// The parts of the agent that an attempt uses. They all outlive the attempt.
struct AttemptContext {
  boost::asio::io_context& io;
  const AgentSettings& settings;
  const v1::Agent& agent;
  Monitor& monitor;
  BlobSource blobs;
  int host_lock = -1;  // The lock's descriptor, or -1 until this agent holds it.
};

// A part of an attempt that runs in the background. It starts in its constructor and ends with an outcome.
class Activity {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_output;
    std::function<void(v1::Progress)> on_progress;
    // Called once, when none of its processes is left. It may destroy the Activity.
    std::function<void(v1::Outcome)> on_end;
  };

  virtual ~Activity() = default;

  // Ends it with this outcome, unless it is already ending.
  virtual void Stop(v1::Outcome outcome) = 0;
};

}  // namespace regatta
