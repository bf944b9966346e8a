#pragma once

#include <cstdint>

// What a program that has registered a device, or joined a process group, passes to the runner. host.py is
// such a program, and declares the same fields.
struct RegattaHost {
  // The kinds of device, best first and with spaces between. `cpu` stands for all that the runner finds
  // itself.
  const char* devices;
  // These are null unless the device defers its work. Each returns a negative number after a failure.
  std::int64_t (*end_step)();      // Starts the work that has gathered.
  std::int64_t (*wait)();          // Returns once all that was started is done.
  std::int64_t (*compilations)();  // How many graphs have been compiled so far.
  // These are null unless the host makes CUDA graphs or compiles, and fail in the same way. `record` calls
  // `work`, keeps its operators, and returns the graph's number. Only a host that compiles may run them too.
  std::int64_t (*record)(void (*work)(void*), void* argument);
  std::int64_t (*replay)(std::int64_t graph);
  // The names of two process groups of the same ranks: for tensors on the device, and on the CPU. Null for a
  // process that runs alone.
  const char* device_group;
  const char* cpu_group;
  std::int64_t local_rank;  // Among the ranks of this machine.
  std::int64_t local_ranks;
};
