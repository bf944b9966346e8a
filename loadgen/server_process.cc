#include "loadgen/server_process.h"

#include <absl/strings/str_replace.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "system/deferred_variables.h"
#include "system/files.h"
#include "system/ports.h"
#include "system/program.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace regatta::loadgen {

ServerProcess::ServerProcess(std::vector<std::string> argv) : port_(FreePort()) {
  for (std::string& argument : argv) absl::StrReplaceAll({{"{port}", std::to_string(port_)}}, &argument);
  for (const auto& [name, value] : TakeDeferredVariables())
    setenv(name.c_str(), absl::StrReplaceAll(value, {{"{port}", std::to_string(port_)}}).c_str(),
           /*overwrite=*/1);
  unsetenv("REGATTA_EVENTS");  // Its events would be taken for this program's.
  errno = posix_spawnp(&pid_, argv[0].c_str(), nullptr, nullptr, ToArgv(argv).data(), environ);
  if (errno != 0) throw Invalid("{}", SystemError("start " + argv[0]).what());
}

ServerProcess::~ServerProcess() {
  if (pid_ > 0) kill(pid_, SIGTERM);
}

void ServerProcess::RequireRunning(const std::string& when) {
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return;
  pid_ = 0;
  throw Failed("the server {} {}", DescribeExit(status), when);
}

}  // namespace regatta::loadgen
