#pragma once

#include <string>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"
#include "regatta/v1/workload.pb.h"

// Workloads, parameters and values, such as `mode=compiled`, that the agents of an earlier release do not
// declare.
namespace regatta {

// The workload, with those that the benchmark asks for added. It lets a planner tell them from typing
// mistakes even when no agent of the fleet declares them.
v1::Workload WithNewerChoices(v1::Workload workload, const v1::Benchmark& benchmark);

bool IsNewerWorkload(std::string_view name);

// Stands in for such a workload when no agent describes it, so that its runs can be planned and then skipped.
v1::Workload UndeclaredWorkload(const v1::Benchmark& benchmark);

// A value of the task that is not among the workload's choices, as NAME=VALUE. Empty if there is none.
std::string UndeclaredChoice(const v1::Workload& workload, const v1::Task& task);

}  // namespace regatta
