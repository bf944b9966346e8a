#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace regatta::loadgen {

// The user's server, on a free port of this machine. Its output is this program's.
class ServerProcess {
 public:
  // `{port}` in an argument stands for that port. Throws if the program cannot be started.
  explicit ServerProcess(std::vector<std::string> argv);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  // Asks it to end. Under an agent, regatta-keeper then ends whatever is left of it.
  ~ServerProcess();

  int port() const { return port_; }

  // Throws, saying how it ended and `when`, unless it is still running.
  void RequireRunning(const std::string& when);

 private:
  int port_;
  pid_t pid_ = 0;
};

}  // namespace regatta::loadgen
