#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace regatta {

// Runs calls to providers, each on a thread of its own, since one may take minutes. Destroying it asks them
// to stop, and waits for them. It may be used from any thread.
class ProviderThreads {
 public:
  // A failure is logged.
  void Start(std::string provider, std::function<void(const std::stop_token&)> call);

  // The provider of each call that is under way.
  std::vector<std::string> Running();

 private:
  struct Call {
    std::string provider;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  std::mutex mutex_;
  std::list<Call> calls_;
};

}  // namespace regatta
