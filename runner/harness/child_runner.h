#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace regatta::runner {

// The programs that were built with this library. Each is empty if it is not in the `bin` folder beside it.
std::filesystem::path RunnerProgram();
std::filesystem::path HostProgram();

// Throws the failure that another process has reported.
[[noreturn]] void ThrowReported(const std::string& reason, const std::string& message);

// Another runner, whose events this one reads. It shares this one's standard streams.
class ChildRunner {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  // With `own_group`, whatever it starts, such as compilers, ends when it does.
  ChildRunner(const std::filesystem::path& program, std::vector<std::string> arguments, bool own_group);
  ChildRunner(const ChildRunner&) = delete;
  ~ChildRunner();  // Kills it, unless it has been awaited.

  // Absent once it has no more events, or the deadline has passed.
  std::optional<std::string> NextEvent(Deadline deadline = std::nullopt);
  bool timed_out() const { return timed_out_; }

  // Waits for its exit, and says what was wrong with that. Empty if nothing was.
  std::string Await();

 private:
  pid_t pid_ = 0;
  bool own_group_;
  int events_ = -1;
  std::string unread_;
  bool timed_out_ = false;
  bool awaited_ = false;
};

}  // namespace regatta::runner
