#pragma once

#include <memory>
#include <optional>

#include "agent/attempt/activity.h"

namespace regatta {

// Runs a task in one process, which is the runner or a user's command, and collects its result. Throws if the
// process cannot be started.
std::unique_ptr<Process> StartTaskProcess(const AttemptContext& context, const v1::Task& task,
                                          Activity::Handlers handlers, std::optional<Process::Turns> turns);

}  // namespace regatta
