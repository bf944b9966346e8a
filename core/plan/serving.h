#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "core/types/params.h"
#include "core/types/workload_names.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

inline constexpr std::int64_t kLongestOutput = 1 << 17;
inline constexpr std::int64_t kMostConcurrency = 50'000;

// The workload `llm-serve`, as an agent that allows endpoints describes it.
v1::Workload ServingWorkload();

// Whether the task measures a server that its agent does not run, and whose machine is therefore unknown.
bool MeasuresRunningServer(const v1::Task& task);

// Throws unless the task, of the workload `llm-serve`, has one server and parameters that fit together.
void CheckServing(const v1::Task& task);

std::chrono::nanoseconds RequestTimeout(const Params& params);
std::chrono::nanoseconds StartupTimeout(const Params& params);

}  // namespace regatta
