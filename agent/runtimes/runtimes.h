#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/settings/settings.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// An agent's runtimes are `default`, which is its --runner, and one for each folder of runtimes/ in its
// state. Such a folder holds the runner, as `bin/regatta-runner`, and what it said of itself when it was
// added.

std::filesystem::path RunnerOf(const AgentSettings& settings, const std::string& runtime);

// The program that takes a runner's arguments, and runs its code inside Python. It may not exist.
std::filesystem::path HostOf(const std::filesystem::path& runner);

// Asks the default runner what it can do. Absent if the agent came without one.
std::optional<v1::Runtime> DescribeDefaultRuntime(const AgentSettings& settings);

// The runtimes that were added, sorted by name. It reads their saved descriptions, and skips one that is
// damaged.
std::vector<v1::Runtime> AddedRuntimes(const AgentSettings& settings);

// Checks that a runner describes itself and multiplies correctly, and then adds it, replacing any of the same
// name.
v1::Runtime AddRuntime(const AgentSettings& settings, const std::string& name,
                       const std::filesystem::path& runner);

// Builds the runner from the sources that came with the agent, and adds it as above. `pytorch` is a Python
// that has PyTorch, or a folder with LibTorch. The compiler's output goes to standard error.
v1::Runtime BuildRuntime(const AgentSettings& settings, const std::string& name,
                         const std::filesystem::path& pytorch);

void RemoveRuntime(const AgentSettings& settings, const std::string& name);

}  // namespace regatta
