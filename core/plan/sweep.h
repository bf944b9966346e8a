#pragma once

#include <vector>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// One task for each point of the benchmark's sweep, with the workload's defaults filled in. A task's device
// is empty unless the sweep names one. Throws on anything that the workload does not take, and on a sweep
// that is too large before building it.
std::vector<v1::Task> ExpandSweep(const v1::Benchmark& benchmark, const v1::Workload& workload);

// Throws if a job's tasks, at this total size, exceed the limit.
void CheckPlanBytes(std::size_t bytes);

}  // namespace regatta
