#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/activity.h"
#include "agent/kept.h"
#include "core/durations.h"

namespace regatta {

// What a process is given of the machine.
struct Allowance {
  int cpus = 1;
  std::int64_t memory = 0;       // In bytes. Zero if it is unknown.
  std::optional<Seconds> turns;  // For a runner that takes turns with another: about how long they go on.
};

// How to start the process that makes a task. `name` tells its folder from that of another at the same time.
Invocation Launch(const Site& site, const v1::Task& task, const std::string& name,
                  const Allowance& allowance);

// Puts the task's upload in the working folder, and gives all of the scratch folder to whoever runs the task.
void Furnish(const Site& site, const v1::Task& task, const std::filesystem::path& scratch);

}  // namespace regatta
