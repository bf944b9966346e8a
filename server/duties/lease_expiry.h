#pragma once

#include <absl/synchronization/notification.h>

#include <functional>
#include <thread>

#include "server/backend/backend.h"

namespace regatta {

class AgentConnections;

// Expires leases and ephemeral agents a few times in each lease, and at least once a second. After each round
// it tells `on_round`, from its own thread, whether the database answered. Once a minute it also expires
// telemetry, unless its age is zero.
class LeaseExpiry {
 public:
  LeaseExpiry(const Backend& backend, AgentConnections& connections, std::chrono::days telemetry_age,
              std::function<void(bool healthy)> on_round);
  ~LeaseExpiry();

 private:
  void Loop();
  void ExpireTelemetry();

  const Backend& backend_;
  AgentConnections& connections_;
  std::chrono::days telemetry_age_;
  std::chrono::steady_clock::time_point next_expiry_;
  std::function<void(bool)> on_round_;
  absl::Notification stopping_;
  std::thread thread_;
};

}  // namespace regatta
