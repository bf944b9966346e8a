#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/workload_names.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// As an agent that allows commands describes it.
v1::Workload CommandWorkload();

// The parameter that a command's `{NAME}` makes. It takes any text, and numeric ranges if the axis has one.
// Absent if no argument has that placeholder.
std::optional<v1::Parameter> Placeholder(const v1::Command& command, const v1::Axis& axis);

// Throws unless the workload `command` has a valid command, and no other but `llm-serve` has one. Only
// workloads that need --allow may have an upload.
void CheckCommand(const v1::Benchmark& benchmark, const v1::Workload& workload);

// Throws if the task names an image that an engine could take for an option.
void CheckImage(const v1::Task& task);

// The task's arguments, with its parameters in their places. Other braces stay as they are.
std::vector<std::string> FillArguments(const v1::Task& task);

// As it would be typed in a shell.
std::string QuoteCommand(const v1::Command& command);

}  // namespace regatta
