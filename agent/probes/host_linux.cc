#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <sched.h>

#include <map>
#include <thread>

#include "agent/probes/counter.h"
#include "agent/probes/host.h"

namespace regatta {
namespace {

std::string CpuModel() {
  std::map<std::string, std::string> fields;
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const std::pair<std::string_view, std::string_view> field = absl::StrSplit(line, absl::MaxSplits(':', 1));
    fields.emplace(absl::StripAsciiWhitespace(field.first), absl::StripAsciiWhitespace(field.second));
  }
  // Arm kernels give numbers instead of a name.
  if (fields.contains("CPU part")) return "Arm " + fields["CPU implementer"] + " " + fields["CPU part"];
  return fields["model name"];
}

int SchedulableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
  return static_cast<int>(std::thread::hardware_concurrency());  // There are more than a cpu_set_t holds.
}

}  // namespace

Host ProbeHost() { return {.os = "linux", .cpu_model = CpuModel(), .schedulable_cpus = SchedulableCpus()}; }

std::int64_t FreeMemory() { return ReadCounter("/proc/meminfo", "MemAvailable:") * 1024; }

std::int64_t OutOfMemoryKills() { return ReadCounter("/proc/vmstat", "oom_kill"); }

}  // namespace regatta
