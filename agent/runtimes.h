#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/settings.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// An agent's runtimes are `default`, which is its --runner, and one for each folder of runtimes/ in its
// state. Such a folder holds the runner, as `bin/regatta-runner`, and what it said of itself when it was
// added.

std::filesystem::path RunnerOf(const AgentSettings& settings, const std::string& runtime);

// Asks the default runner what it can do.
v1::Runtime DescribeDefaultRuntime(const AgentSettings& settings);

// By name. It is quick, since no runner is asked. One whose description is damaged is left out.
std::vector<v1::Runtime> AddedRuntimes(const AgentSettings& settings);

// Checks that a runner describes itself and multiplies correctly, and then adds it or replaces its namesake.
v1::Runtime AddRuntime(const AgentSettings& settings, const std::string& name,
                       const std::filesystem::path& runner);

void RemoveRuntime(const AgentSettings& settings, const std::string& name);

}  // namespace regatta
