#include "server/duties/duty.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <utility>

namespace regatta {

Duty::Duty(std::string name, std::chrono::milliseconds pause, std::function<bool()> task)
    : thread_([name = std::move(name), pause, task = std::move(task)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any stopping;
        for (bool failing = false; !stop.stop_requested();) {
          bool more = false;
          try {
            more = task();
            failing = false;
          } catch (const std::exception& error) {
            if (!std::exchange(failing, true)) spdlog::error("cannot {}: {}", name, error.what());
          }
          if (!more) stopping.wait_for(lock, stop, pause, [] { return false; });
        }
      }) {}

}  // namespace regatta
