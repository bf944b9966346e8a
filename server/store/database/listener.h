#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/types/ids.h"

namespace regatta::store {

class Connection;

// Calls `on_hint`, from its own thread, soon after any server queues or cancels work. It passes the agent if
// the work is for one. Hints are lost while the database is down, so they only speed up what a periodic check
// does anyway.
class Listener {
 public:
  Listener(std::string url, std::function<void(const AgentId&)> on_hint);
  ~Listener();

  // How often the database has answered the check that this makes every second.
  std::int64_t answers() const { return answers_; }

  // Stops waiting for an answer, and connects again.
  void Reconnect();

 private:
  void Listen();

  std::string url_;
  std::function<void(const AgentId&)> on_hint_;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::int64_t> answers_ = 0;
  std::mutex mutex_;
  std::shared_ptr<Connection> connection_;
  std::thread thread_;
};

}  // namespace regatta::store
