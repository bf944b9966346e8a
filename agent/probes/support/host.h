#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/telemetry/sample.h"
#include "core/types/params.h"

namespace regatta {

// What Linux and macOS tell in different ways. Whatever the system does not say is left out.

Instant Now();

// Adds `os`, `cpu`, `cores`, `performance_cores`, `efficiency_cores`, `vector_units` and `memory`.
void DescribeHost(const std::filesystem::path& root, Params& facts);

int SchedulableCpus();

// The bytes that a new process could use without swapping. Zero if the system does not say.
std::int64_t FreeMemory();

// How many processes the kernel has killed for lack of memory since it started. Zero where it does not say.
std::int64_t OutOfMemoryKills();

// Since the machine started.
struct CpuTimes {
  Seconds busy{};
  Seconds stolen{};
  Seconds total{};
};

// By the number of each logical core.
std::map<int, CpuTimes> ReadCpuTimes(const std::filesystem::path& root);

// The processes that one has started. On Linux, this process's own are only those of its main thread, which
// leaves out the probes' tools.
std::vector<pid_t> ChildrenOf(pid_t parent);

struct ProcessUse {
  Seconds cpu{};  // With that of the children that it has reaped.
  double resident_bytes = 0;
};

// Absent if it is gone.
std::optional<ProcessUse> ReadProcessUse(pid_t pid);

}  // namespace regatta
