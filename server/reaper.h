#pragma once

#include <absl/synchronization/notification.h>

#include <functional>
#include <thread>

#include "server/backend.h"

namespace regatta {

// Expires leases a few times in each lease, and at least once a second. After each round it tells `on_round`,
// from its own thread, whether the database answered.
class Reaper {
 public:
  Reaper(const Backend& backend, std::function<void(bool healthy)> on_round);
  ~Reaper();

 private:
  void Patrol();

  const Backend& backend_;
  std::function<void(bool)> on_round_;
  absl::Notification stopping_;
  std::thread thread_;
};

}  // namespace regatta
