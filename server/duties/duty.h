#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

namespace regatta {

// Does a task again and again on a thread of its own: at once while it says that there is more, and otherwise
// after a pause. A failure is logged once, until the task succeeds again.
class Duty {
 public:
  Duty(std::string name, std::chrono::milliseconds pause, std::function<bool()> task);

 private:
  std::jthread thread_;
};

}  // namespace regatta
