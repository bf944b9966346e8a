#pragma once

#include <cstdint>
#include <string>

namespace regatta {

struct Host {
  std::string os;         // `linux` or `macos`.
  std::string cpu_model;  // Empty if the system does not say.
  int schedulable_cpus = 1;
};
Host ProbeHost();

// The bytes that a new process could use without swapping. Zero if the system does not say.
std::int64_t FreeMemory();

// How many processes the kernel has killed for lack of memory since it started. Zero where it does not say.
std::int64_t OutOfMemoryKills();

}  // namespace regatta
