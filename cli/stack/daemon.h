#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "cli/stack/privileges.h"

namespace regatta {

struct Launch {
  std::vector<std::string> argv;
  std::optional<Account> account;
  std::string input;  // At most a few lines.
};

// A background program of the local stack. It holds a lock on NAME.lock while it lives, and the kernel says
// who holds that. Unlike a pid file, this is never stale, and never mistakes a zombie or a stranger for the
// program.
class Daemon {
 public:
  // Its log is NAME.log in the folder.
  Daemon(const std::filesystem::path& folder, std::string name);

  std::optional<pid_t> pid() const;

  void Start(Launch launch) const;
  // Returns once `ready` does. Throws, with the end of the log, if the program exits or takes too long.
  void AwaitReady(const std::function<bool()>& ready) const;

  // Runs a step of its set-up to the end, into the same log.
  void RunStep(Launch launch) const;

  // Sends the signal, and SIGKILL if that does not do it.
  void Stop(int signal) const;

 private:
  pid_t Spawn(Launch launch) const;
  Error ErrorWithLog(std::string_view what) const;

  std::string name_;
  std::filesystem::path lock_;
  std::filesystem::path log_;
};

}  // namespace regatta
