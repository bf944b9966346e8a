#include "runner/harness/child_runner.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string_view>

#include "runner/harness/failure.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace regatta::runner {
namespace {

std::filesystem::path ProgramBesideLibrary(const char* name) {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&ProgramBesideLibrary), &library) == 0) return {};
  const std::filesystem::path program =
      std::filesystem::weakly_canonical(library.dli_fname).parent_path().parent_path() / "bin" / name;
  return std::filesystem::exists(program) ? program : std::filesystem::path();
}

std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

std::filesystem::path RunnerProgram() { return ProgramBesideLibrary("regatta-runner"); }

std::filesystem::path HostProgram() { return ProgramBesideLibrary("regatta-host"); }

void ThrowReported(const std::string& reason, const std::string& message) {
  for (const char* known : {kBadInput, kOutOfMemory, kUnsupported}) {
    if (reason == known) throw Failure(known, message);
  }
  throw Failure("error", message);
}

ChildRunner::ChildRunner(const std::filesystem::path& program, std::vector<std::string> arguments,
                         bool own_group)
    : own_group_(own_group) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Failure("error", "cannot make a pipe: ", std::strerror(errno));
  events_ = ends[0];
  fcntl(events_, F_SETFD, FD_CLOEXEC);

  arguments.insert(arguments.begin(), program.string());
  std::vector<std::string> variables = {Text("REGATTA_EVENTS=/dev/fd/", ends[1])};
  for (char* const* each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("REGATTA_EVENTS=")) variables.emplace_back(*each);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&pid_, program.c_str(), nullptr, &attributes,
                                NullTerminated(arguments).data(), NullTerminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  close(ends[1]);
  if (error != 0) {
    close(events_);
    throw Failure("error", "cannot start ", program.string(), ": ", std::strerror(error));
  }
}

ChildRunner::~ChildRunner() {
  if (own_group_) kill(-pid_, SIGKILL);
  if (!awaited_) {
    kill(pid_, SIGKILL);
    Await();
  }
  close(events_);
}

std::optional<std::string> ChildRunner::NextEvent(Deadline deadline) {
  std::size_t end = 0;
  for (std::size_t searched = 0; (end = unread_.find('\n', searched)) == std::string::npos;) {
    searched = unread_.size();
    if (deadline) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
      timed_out_ = left.count() <= 0;
      if (timed_out_) return std::nullopt;
      pollfd readable{.fd = events_, .events = POLLIN};
      if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    }
    std::array<char, 65536> buffer{};
    const ssize_t size = read(events_, buffer.data(), buffer.size());
    if (size > 0) {
      unread_.append(buffer.data(), size);
    } else if (size == 0 || errno != EINTR) {
      return std::nullopt;
    }
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::string ChildRunner::Await() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  awaited_ = true;
  if (WIFSIGNALED(status))
    return Text("it died of signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
  return WEXITSTATUS(status) == 0 ? "" : Text("it exited with status ", WEXITSTATUS(status));
}

}  // namespace regatta::runner
