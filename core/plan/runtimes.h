#pragma once

#include <string>
#include <vector>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The parameter that names one of an agent's runtimes.
inline constexpr const char* kRuntime = "runtime";

// How the first runtime that has this workload describes it. Null if none has it.
const v1::Workload* FindWorkload(const v1::Agent& agent, std::string_view name);

// The runtime that the task names, or else the first that has its workload and device, or for a task without
// a device the first with an accelerator. Null if the agent has no such one.
const v1::Runtime* RuntimeFor(const v1::Agent& agent, const v1::Task& task);

// The kinds of device that its built-in workloads can use.
std::vector<std::string> KindsOf(const v1::Agent& agent);

// Of its runtimes, as in "pytorch 2.13.0, colab: pytorch 2.9.0".
std::string VersionsOf(const v1::Agent& agent);

// Why the agent cannot run the task, or either side of an A/B task. Empty if it can.
std::string WhyCannotRun(const v1::Agent& agent, const v1::Task& task);

// Whether the task's runtime has no device of its kind, or the agent has too few of them in service.
bool LacksDevices(const v1::Agent& agent, const v1::Task& task);

// The code for a run that is skipped with that message.
std::string_view ReasonFor(std::string_view why_not);

// Gives the task, and each side of it, the agent's best device unless it names one.
void ChooseDevice(const v1::Agent& agent, v1::Task& task);

}  // namespace regatta
