#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace regatta {

// This process's limits under cgroups v1 or v2. Without cgroups, as on macOS, there are none.
class Cgroup {
 public:
  explicit Cgroup(const std::filesystem::path& root = "/");

  // How many of the CPUs that the process may be scheduled on it can keep busy within its quota. At least
  // one.
  int UsableCpus(int schedulable) const;

  // How many of the host's free bytes fit under its memory limit.
  std::int64_t UsableMemory(std::int64_t free) const;

  // In how many periods the quota has run out so far.
  std::int64_t ThrottledPeriods() const;

  // For how long it has been held back by that.
  std::chrono::nanoseconds ThrottledTime() const;

 private:
  // Its own group and the ancestors, whose limits bind it too.
  std::vector<std::filesystem::path> cpu_folders_;
  std::vector<std::filesystem::path> memory_folders_;
};

}  // namespace regatta
