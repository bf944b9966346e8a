#pragma once

#include <span>
#include <string>
#include <string_view>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// What a command may have beside its arguments and metrics: a name, variables, secrets, a set-up step and
// files to keep.

bool HasExtras(const v1::Command& command);

// Throws unless the benchmark's extras are well formed, and its workload takes them.
void CheckExtras(const v1::Benchmark& benchmark, std::string_view workload);

// Throws unless a command may be given a variable, or a secret, of this name.
void CheckVariableName(std::string_view name);

// Throws if a command has the name of a workload of the fleet, or if two different commands share a name.
void CheckCommandNames(const v1::JobSpec& spec, std::span<const v1::Agent> fleet);

// Empty if the agent holds every secret that the task asks for.
std::string WhySecretIsMissing(const v1::Agent& agent, const v1::Task& task);

// A named command is stored, compared and watched as a workload of that name, whatever its command line is.
// An agent runs it as the workload `command`. These two convert a task, and leave any other as it is.
void UseOwnWorkloadName(v1::Task& task);
void UseCommandWorkloadName(v1::Task& task);

}  // namespace regatta
