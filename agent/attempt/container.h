#pragma once

#include <string>

#include "agent/attempt/activity.h"
#include "agent/process/supervised_process.h"

namespace regatta {

// Turns an invocation of a command into one of the agent's container engine, which runs the command in the
// image with the task's devices, the invocation's variables and its folder.
Invocation InContainer(Invocation invocation, const std::string& image, const AttemptContext& context,
                       const v1::Task& task);

// Pulls the image unless the engine has it.
std::vector<std::string> PullCommand(const AgentSettings& settings, const std::string& image);

}  // namespace regatta
