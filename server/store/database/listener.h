#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "core/types/ids.h"

namespace regatta::store {

// Calls `on_hint`, from its own thread, soon after any server queues or cancels work. It passes the agent if
// the work is for one. Hints are lost while the database is down, so they only speed up what a periodic check
// does anyway.
class Listener {
 public:
  Listener(std::string url, std::function<void(const AgentId&)> on_hint);
  ~Listener();

 private:
  void Listen();

  std::string url_;
  std::function<void(const AgentId&)> on_hint_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace regatta::store
