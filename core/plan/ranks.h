#pragma once

#include <cstdint>
#include <span>

#include "regatta/v1/run.pb.h"

namespace regatta {

// The parameters `nodes` and `devices`. Each is 1 if it is not given.
int Nodes(const v1::Task& task);
int DevicesPerNode(const v1::Task& task);

// Whether a built-in workload needs Python around it: for several ranks, for `mode=compiled`, for CUDA
// graphs, or for a device that a package registers. With `mode=tuned` the runner starts Python itself.
bool NeedsHost(const v1::Task& task);

// The result's threads, times its workers or local ranks. Zero if its environment does not say.
std::int64_t ThreadsInUse(const v1::Result& result);

// Gives each result on several devices its `scaling_efficiency`, if its job has the same work on one device
// of the same machine, and its `weak_scaling_efficiency`, if it has one device's share of the batch there. On
// CPUs the ideal speed-up is that of the threads in use.
void AddScaling(std::span<v1::Run> runs);

}  // namespace regatta
