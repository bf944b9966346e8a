#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace regatta {

// Another program, found on PATH, which has this one's environment.
class Subprocess {
 public:
  // The descriptors that it gets. It inherits any that is -1.
  struct Streams {
    int input = -1;
    int output = -1;
    int errors = -1;
  };

  // Throws if it cannot be started.
  Subprocess(std::vector<std::string> argv, Streams streams);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  // Kills it, unless it was waited for.
  ~Subprocess();

  // Returns its wait status.
  int Wait();
  // The same, but absent if it is still running after that time, or when `stop` is requested.
  std::optional<int> WaitFor(std::chrono::milliseconds time, const std::stop_token& stop);

 private:
  pid_t pid_ = 0;
};

// What the program prints. Absent if it is not installed, or fails. Its errors are not shown.
std::optional<std::string> OutputOf(std::vector<std::string> argv);

}  // namespace regatta
