#include "cli/stack/daemon.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <thread>

#include "system/files.h"
#include "system/program.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToStart = 2min;
constexpr auto kTimeToStop = 30s;
constexpr int kLockDescriptor = 3;

bool WaitUntil(std::chrono::seconds limit, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

// A POSIX lock, because it passes through exec but not to the program's own children.
struct flock WholeFile() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

// In the child of a fork. Only system calls are safe here.
[[noreturn]] void Execute(char** argv, const std::optional<Account>& account, int input, int log,
                          const char* lock_path) {
  setsid();
  dup2(input, STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  // Inherited descriptors are closed, or a script that reads our output would wait until the daemon exits.
  for (int fd = kLockDescriptor; fd < FD_SETSIZE; ++fd) close(fd);
  struct flock lock = WholeFile();
  if (open(lock_path, O_RDWR | O_CREAT, 0600) == kLockDescriptor &&
      fcntl(kLockDescriptor, F_SETLK, &lock) == 0 && chdir("/") == 0 && (!account || SwitchUser(*account))) {
    execvp(argv[0], argv);
  }
  std::perror(argv[0]);
  _exit(1);
}

}  // namespace

Daemon::Daemon(const std::filesystem::path& folder, std::string name)
    : name_(std::move(name)), lock_(folder / (name_ + ".lock")), log_(folder / (name_ + ".log")) {}

std::optional<pid_t> Daemon::pid() const {
  const Descriptor file(open(lock_.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = WholeFile();
  if (fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_pid <= 0)
    return std::nullopt;
  return lock.l_pid;
}

void Daemon::Start(Launch launch) const {
  const pid_t child = Spawn(std::move(launch));
  WaitUntil(kTimeToStart, [&] { return pid() == child || waitpid(child, nullptr, WNOHANG) != 0; });
}

void Daemon::AwaitReady(const std::function<bool()>& ready) const {
  if (!WaitUntil(kTimeToStart, [&] { return !pid() || ready(); })) throw ErrorWithLog("is not getting ready");
  if (!pid()) throw ErrorWithLog("stopped as it started");
}

void Daemon::RunStep(Launch launch) const {
  int status = 0;
  if (waitpid(Spawn(std::move(launch)), &status, 0) < 0 || status != 0)
    throw ErrorWithLog("could not be set up");
}

void Daemon::Stop(int signal) const {
  for (const int each : {signal, SIGKILL}) {
    if (const std::optional<pid_t> running = pid()) kill(*running, each);
    if (WaitUntil(kTimeToStop, [&] { return !pid(); })) return;
  }
  throw ErrorWithLog("does not stop");
}

pid_t Daemon::Spawn(Launch launch) const {
  const Descriptor log = Open(log_, O_WRONLY | O_CREAT | O_APPEND);
  const Pipe input = MakePipe();
  WriteAll(input.write, launch.input);
  std::vector<char*> argv = ToArgv(launch.argv);
  const pid_t child = fork();
  if (child < 0) throw SystemError("start " + name_);
  if (child == 0) Execute(argv.data(), launch.account, input.read.get(), log.get(), lock_.c_str());
  return child;
}

Error Daemon::ErrorWithLog(std::string_view what) const {
  constexpr std::int64_t kTailBytes = 4000;
  constexpr std::ptrdiff_t kLines = 5;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(log_));
  const std::vector<std::string> lines =
      absl::StrSplit(ReadFile(log_, kTailBytes, std::max<std::int64_t>(size - kTailBytes, 0)).value_or(""),
                     '\n', absl::SkipEmpty());
  return Failed("the local {} {}. {} ends:\n  {}", name_, what, log_.string(),
                fmt::join(lines.end() - std::min(kLines, std::ssize(lines)), lines.end(), "\n  "));
}

}  // namespace regatta
