#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "loadgen/completion_client.h"

namespace regatta::loadgen {

// When the requests of a load are due. Times are in seconds from its start.
struct Schedule {
  // For an open loop. A request that finds `concurrency` others in flight waits, and the wait counts.
  std::vector<double> arrivals;
  std::int64_t concurrency = 1;

  // For a closed loop, in which a request is due when another ends. It goes on until it has reached both.
  std::int64_t requests = 0;
  double seconds = 0;
};

struct LoadHandlers {
  std::function<Prompt()> next_prompt;
  // `number` counts the requests from 0, in the order in which they were due. The prompt has only its
  // lengths.
  std::function<void(std::size_t number, double due, const Prompt&, Completion)> on_end;
  std::function<void(double fraction)> on_progress;  // Twice a second.
};

// How well this program kept up with a load.
struct ClientStrain {
  double usual_lag = 0;  // It was ready to send or read within this many seconds for 99% of the time.
  double worst_lag = 0;
  double cpu_share = 0;  // Of its one thread.
};

// Sends the requests, and returns when all have ended.
ClientStrain DriveLoad(CompletionClient& client, const Schedule& schedule, const LoadHandlers& handlers);

}  // namespace regatta::loadgen
