// regatta-keeper [--user=NAME] [--set-variables] [--finally=WORD]… -- PROGRAM [ARGUMENT…]
//
// Runs the program, and ends everything that it started once it exits or once standard input closes. The
// agent holds the other end of standard input, so this happens even when the agent is killed outright. The
// keeper then ends as the program did, with the same status or signal.
//
// With --set-variables, the program gets the variables of system/deferred_variables.h under their real names.
//
// The words of --finally are a command to run at the end, for what is no descendant, such as a container.
//
// Standard input is a socket. A `p` on it pauses the program's process group, and an `r` resumes it. The
// keeper's last act is to write back how many nanoseconds the program ran.

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>

#include "keeper/process_tree.h"
#include "system/deferred_variables.h"
#include "system/files.h"
#include "system/program.h"
#include "system/user.h"

namespace regatta {
namespace {

using Clock = std::chrono::steady_clock;
using Variables = std::map<std::string, std::string>;
using namespace std::literals;

constexpr auto kGrace = 3s;
// A process stuck in a driver survives even SIGKILL.
constexpr auto kPatience = 60s;
constexpr int kCannotExecute = 127;

int signal_pipe = -1;

void OnSignal(int number) {
  const int saved = errno;
  const auto byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t written = write(signal_pipe, &byte, 1);
  errno = saved;
}

class Keeper {
 public:
  Keeper(char** argv, const std::optional<User>& user, const Variables& variables) {
    signal_pipe = signals_.write.get();
    fcntl(signal_pipe, F_SETFL, O_NONBLOCK);
    for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) std::signal(number, OnSignal);
    AdoptOrphans();
    child_ = fork();
    if (child_ < 0) throw SystemError("fork");
    if (child_ == 0) Execute(argv, user, variables);
  }

  void AwaitExitOrStop() {
    std::array<pollfd, 2> watched = {{{STDIN_FILENO, POLLIN, 0}, {signals_.read.get(), POLLIN, 0}}};
    while (!status_) {
      WatchDescendants();
      if (poll(watched.data(), watched.size(), std::chrono::milliseconds(500).count()) <= 0) continue;
      char byte = 0;
      if (watched[0].revents != 0) {
        if (read(STDIN_FILENO, &byte, 1) != 1) return;
        kill(-child_, byte == 'p' ? SIGSTOP : SIGCONT);
      } else {
        if (read(watched[1].fd, &byte, 1) != 1 || byte != SIGCHLD) return;
        Reap();
      }
    }
  }

  // Returns the child's wait status.
  int EndDescendants() {
    const Clock::time_point start = Clock::now();
    for (bool asked = false; Clock::now() < start + kPatience; asked = true) {
      Reap();
      const std::vector<pid_t> pids = Descendants();
      if (pids.empty() && status_) break;
      if (const bool overdue = Clock::now() > start + kGrace; overdue || !asked) {
        for (const pid_t pid : pids) {
          kill(pid, overdue ? SIGKILL : SIGTERM);
          kill(pid, SIGCONT);
        }
      }
      std::this_thread::sleep_for(20ms);
    }
    return status_.value_or(SIGKILL);
  }

  std::chrono::nanoseconds lifetime() const { return lifetime_; }

 private:
  [[noreturn]] static void Execute(char** argv, const std::optional<User>& user, const Variables& variables) {
    if (user && !user->Become()) {
      std::perror("cannot change the user");
      _exit(kCannotExecute);
    }
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
    DieWithParent();
    setsid();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; ++fd) close(fd);
    execvp(argv[0], argv);
    std::perror(argv[0]);
    _exit(kCannotExecute);
  }

  void Reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid != child_) continue;
      status_ = status;
      lifetime_ = Clock::now() - born_;
    }
  }

  Pipe signals_ = MakePipe();
  pid_t child_ = 0;
  std::optional<int> status_;
  Clock::time_point born_ = Clock::now();
  std::chrono::nanoseconds lifetime_{};
};

void RunQuietly(std::vector<std::string> argv) {
  const pid_t child = fork();
  if (child == 0) {
    const int nowhere = open("/dev/null", O_RDWR);
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, fd);
    alarm(kPatience.count());
    execvp(argv[0].c_str(), ToArgv(argv).data());
    _exit(kCannotExecute);
  }
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

int Main(int argc, char** argv) {
  std::optional<User> user;
  std::vector<std::string> finally;
  Variables variables;
  int dashes = 1;
  for (; dashes < argc && argv[dashes] != "--"s; ++dashes) {
    const std::string option = argv[dashes];
    if (option.starts_with("--user=")) user.emplace(option.substr(option.find('=') + 1));
    if (option == "--set-variables") variables = TakeDeferredVariables();
    if (option.starts_with("--finally=")) finally.push_back(option.substr(option.find('=') + 1));
  }
  if (dashes + 1 >= argc)
    throw Invalid(
        "usage: regatta-keeper [--user=NAME] [--set-variables] [--finally=WORD]… -- PROGRAM [ARGUMENT…]");
  Keeper keeper(argv + dashes + 1, user, variables);
  keeper.AwaitExitOrStop();
  const int status = keeper.EndDescendants();
  if (!finally.empty()) RunQuietly(finally);
  const std::string lifetime = std::to_string(keeper.lifetime().count());
  send(STDIN_FILENO, lifetime.data(), lifetime.size(), MSG_NOSIGNAL);
  if (WIFSIGNALED(status)) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  return WEXITSTATUS(status);
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  return regatta::RunProgram(
      [&] { return regatta::Main(argc, argv); },
      [](std::string_view message) { fmt::println(stderr, "regatta-keeper: {}", message); });
}
