#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>
#include <thread>

#include "agent/probes/support/cloud.h"
#include "agent/probes/support/cpuinfo.h"
#include "agent/probes/support/host.h"
#include "agent/probes/support/kernel_files.h"
#include "core/metrics/quantity.h"
#include "system/files.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

Seconds ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Seconds Ticks(std::string_view text) {
  static const auto kPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::int64_t ticks = 0;
  return Seconds(absl::SimpleAtoi(text, &ticks) ? static_cast<double>(ticks) / kPerSecond : 0);
}

// The physical cores among the CPUs of a list such as "0-15,20".
std::size_t CountCores(const fs::path& root, const std::string& list) {
  std::set<std::string> cores;
  for (const std::string_view range : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> ends = absl::StrSplit(range, '-');
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(ends.first, &first) ||
        !absl::SimpleAtoi(ends.second.empty() ? ends.first : ends.second, &last))
      continue;
    for (int cpu = first; cpu <= std::min(last, CPU_SETSIZE); ++cpu) {
      const std::string siblings =
          ReadWord(root / fmt::format("sys/devices/system/cpu/cpu{}/topology/core_cpus_list", cpu));
      cores.insert(siblings.empty() ? std::to_string(cpu) : siblings);
    }
  }
  return cores.size();
}

// Intel lists its two kinds of core. On Arm, the performance cores are those of the highest capacity.
void DescribeCoreKinds(const fs::path& root, Params& facts) {
  std::size_t performance = CountCores(root, ReadWord(root / "sys/devices/cpu_core/cpus"));
  std::size_t efficiency = CountCores(root, ReadWord(root / "sys/devices/cpu_atom/cpus"));
  std::multiset<double> capacities;
  for (const fs::path& cpu : ListEntries(root / "sys/devices/system/cpu")) {
    if (const std::optional<double> capacity = ReadNumber(cpu / "cpu_capacity")) capacities.insert(*capacity);
  }
  if (efficiency == 0 && !capacities.empty()) {
    performance = capacities.count(*capacities.rbegin());
    efficiency = capacities.size() - performance;
  }
  if (efficiency == 0) return;
  facts["performance_cores"] = std::to_string(performance);
  facts["efficiency_cores"] = std::to_string(efficiency);
}

}  // namespace

Instant Now() { return {.awake = ReadClock(CLOCK_MONOTONIC), .elapsed = ReadClock(CLOCK_BOOTTIME)}; }

void DescribeHost(const fs::path& root, Params& facts) {
  facts["os"] = "linux";
  Params cloud;
  DescribeCloud(root, cloud);
  DescribeCpuinfo(ReadWord(root / "proc/cpuinfo"), Lookup(cloud, "cloud") == "ec2", facts);
  DescribeCoreKinds(root, facts);
  if (const std::int64_t kib = ReadCounter(root / "proc/meminfo", "MemTotal:"); kib > 0) {
    facts["memory"] = FormatQuantity(static_cast<double>(kib) * 1024, "bytes");
  }
}

int SchedulableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return static_cast<int>(std::thread::hardware_concurrency());  // There are more than a cpu_set_t holds.
}

std::int64_t FreeMemory() { return ReadCounter("/proc/meminfo", "MemAvailable:") * 1024; }

std::int64_t OutOfMemoryKills() { return ReadCounter("/proc/vmstat", "oom_kill"); }

std::map<int, CpuTimes> ReadCpuTimes(const fs::path& root) {
  std::map<int, CpuTimes> cores;
  const std::string text = ReadFile(root / "proc/stat").value_or("");
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    // "cpuN USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ STEAL …"
    const std::vector<std::string_view> fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    int number = 0;
    if (fields.size() < 9 || !absl::SimpleAtoi(fields[0].substr(3), &number)) continue;
    CpuTimes& times = cores[number];
    for (const int field : {1, 2, 3, 6, 7}) times.busy += Ticks(fields[field]);
    times.stolen = Ticks(fields[8]);
    times.total = times.busy + times.stolen + Ticks(fields[4]) + Ticks(fields[5]);
  }
  return cores;
}

std::vector<pid_t> ChildrenOf(pid_t parent) {
  const fs::path threads = fmt::format("/proc/{}/task", parent);
  std::vector<pid_t> children;
  for (const fs::path& thread :
       parent == getpid() ? std::vector{threads / std::to_string(parent)} : ListEntries(threads)) {
    const std::string list = ReadWord(thread / "children");
    for (const std::string_view word : absl::StrSplit(list, ' ')) {
      if (pid_t child = 0; absl::SimpleAtoi(word, &child)) children.push_back(child);
    }
  }
  return children;
}

std::optional<ProcessUse> ReadProcessUse(pid_t pid) {
  // "PID (NAME) STATE …", where the name may hold anything. proc_pid_stat(5) numbers the state 3.
  const std::string stat = ReadFile(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::vector<std::string_view> fields =
      absl::StrSplit(std::string_view(stat).substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
  const auto field = [&](int number) { return fields[number - 3]; };
  double pages = 0;
  if (fields.size() < 22 || !absl::SimpleAtod(field(24), &pages)) return std::nullopt;
  return ProcessUse{.cpu = Ticks(field(14)) + Ticks(field(15)) + Ticks(field(16)) + Ticks(field(17)),
                    .resident_bytes = pages * getpagesize()};
}

}  // namespace regatta
