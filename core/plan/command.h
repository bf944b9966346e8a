#pragma once

#include <map>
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

// Whether `{NAME}` is in one of its arguments or variables, or in its set-up step.
bool UsesPlaceholder(const v1::Command& command, std::string_view name);

// The parameter that a command's `{NAME}` makes. It takes any text, and numeric ranges if the axis has one.
// Absent if the command does not use that placeholder.
std::optional<v1::Parameter> Placeholder(const v1::Command& command, const v1::Axis& axis);

// Throws unless the workload `command` has a valid command, and no other but `llm-serve` has one. Only
// workloads that need --allow may have an upload.
void CheckCommand(const v1::Benchmark& benchmark, const v1::Workload& workload);

// Throws if the task names an image that an engine could take for an option.
void CheckImage(const v1::Task& task);

// The text, or the task's arguments, with the task's parameters in their places. Other braces stay.
std::string FillPlaceholders(const v1::Task& task, std::string_view text);
std::vector<std::string> FillArguments(const v1::Task& task);

// The command's variables, with the task's parameters in their places.
std::map<std::string, std::string> FillVariables(const v1::Task& task);

// Those that have no parameter in them. Only they reach the set-up step, so that one set-up serves a sweep.
std::map<std::string, std::string> SetupVariables(const v1::Task& task);

// As they would be typed in a shell. A command's variables come before its arguments.
std::string QuoteWord(const std::string& word);
std::string QuoteCommand(const v1::Command& command);

}  // namespace regatta
