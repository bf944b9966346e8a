#include "agent/probes/support/cgroup.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <string>

#include "agent/probes/support/kernel_files.h"
#include "system/files.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words Split(const fs::path& file, std::string_view separators) {
  return absl::StrSplit(ReadFile(file).value_or(""), absl::ByAnyChar(separators), absl::SkipEmpty());
}

bool Lists(std::string_view controllers, std::string_view controller) {
  return std::ranges::count(Words(absl::StrSplit(controllers, ',')), controller) > 0;
}

// Lines of /proc/self/cgroup are "ID:CONTROLLERS:PATH", with no controllers in v2.
std::optional<fs::path> OwnGroup(const fs::path& root, std::string_view controller) {
  for (const std::string& line : Split(root / "proc/self/cgroup", "\n")) {
    const Words fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && Lists(fields[1], controller)) return fields[2];
  }
  return std::nullopt;
}

// Absent for "max" in v2 and -1 in v1.
std::optional<std::int64_t> WholeCpus(const fs::path& folder) {
  Words limit = Split(folder / "cpu.max", " \n");
  if (limit.empty()) {
    limit = {ReadFile(folder / "cpu.cfs_quota_us").value_or(""),
             ReadFile(folder / "cpu.cfs_period_us").value_or("")};
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (limit.size() < 2 || !absl::SimpleAtoi(limit[0], &quota) || !absl::SimpleAtoi(limit[1], &period) ||
      quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return quota / period;
}

std::vector<fs::path> FindFolders(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  for (const std::string& line : Split(root / "proc/self/mountinfo", "\n")) {
    // "ID PARENT DEVICE ROOT MOUNT_POINT … - TYPE SOURCE OPTIONS"
    const Words fields = absl::StrSplit(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !Lists(fields.back(), controller))) continue;
    const std::optional<fs::path> group = OwnGroup(root, type == "cgroup2" ? "" : controller);
    if (!group) continue;
    folders.push_back(root / fs::path(fields[4]).relative_path());
    for (const fs::path& part : group->lexically_relative(fields[3])) {
      if (part == "." || part == "..") break;
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

}  // namespace

Cgroup::Cgroup(const fs::path& root)
    : cpu_folders_(FindFolders(root, "cpu")), memory_folders_(FindFolders(root, "memory")) {}

int Cgroup::UsableCpus(int schedulable) const {
  std::int64_t cpus = schedulable;
  for (const fs::path& folder : cpu_folders_) cpus = std::min(cpus, WholeCpus(folder).value_or(cpus));
  return std::max(static_cast<int>(cpus), 1);
}

std::int64_t Cgroup::UsableMemory(std::int64_t free) const {
  for (const fs::path& folder : memory_folders_) {
    // The group's page cache can be reclaimed, so only its anonymous memory is taken.
    const std::int64_t taken =
        ReadCounter(folder / "memory.stat", "anon") + ReadCounter(folder / "memory.stat", "total_rss");
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; absl::SimpleAtoi(ReadFile(folder / file).value_or(""), &limit))
        free = std::min(free, limit - taken);
    }
  }
  return free;
}

std::int64_t Cgroup::ThrottledPeriods() const {
  std::int64_t total = 0;
  for (const fs::path& folder : cpu_folders_) total += ReadCounter(folder / "cpu.stat", "nr_throttled");
  return total;
}

std::chrono::nanoseconds Cgroup::ThrottledTime() const {
  std::int64_t total = 0;
  for (const fs::path& folder : cpu_folders_) {
    total += (1000 * ReadCounter(folder / "cpu.stat", "throttled_usec")) +
             ReadCounter(folder / "cpu.stat", "throttled_time");
  }
  return std::chrono::nanoseconds(total);
}

}  // namespace regatta
