#include "system/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "system/files.h"
#include "system/program.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace regatta {

Subprocess::Subprocess(std::vector<std::string> argv, Streams streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : {std::pair(streams.input, STDIN_FILENO),
                                     {streams.output, STDOUT_FILENO},
                                     {streams.errors, STDERR_FILENO}}) {
    if (ours >= 0) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  // The server blocks the signals that stop it, and a child would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&pid_, argv[0].c_str(), &actions, &attributes, ToArgv(argv).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw SystemError("start " + argv[0]);
}

Subprocess::~Subprocess() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  Wait();
}

int Subprocess::Wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

std::optional<int> Subprocess::WaitFor(std::chrono::milliseconds time, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) != pid_) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  pid_ = 0;
  return status;
}

std::optional<std::string> OutputOf(std::vector<std::string> argv) {
  if (FindOnPath(argv[0]).empty()) return std::nullopt;
  Pipe output = MakePipe();
  const Descriptor nowhere = Open("/dev/null", O_RDWR);
  Subprocess program(std::move(argv),
                     {.input = nowhere.get(), .output = output.write.get(), .errors = nowhere.get()});
  output.write = {};
  std::string text = ReadUpTo(output.read, SIZE_MAX);
  return program.Wait() == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace regatta
