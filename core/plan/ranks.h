#pragma once

#include <cstdint>

#include "core/types/params.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// A parameter's or a setting's value, if it is a whole number above zero.
int PositiveInteger(const Params& params, const std::string& name, int otherwise);

// The parameters `nodes` and `devices`. Each is 1 if it is not given.
int Nodes(const v1::Task& task);
int DevicesPerNode(const v1::Task& task);

// Whether a built-in workload needs Python around it: for several ranks, for `mode=compiled`, for CUDA
// graphs, or for a device that a package registers. With `mode=tuned` the runner starts Python itself.
bool NeedsHost(const v1::Task& task);

// The result's threads, times its workers or local ranks. Zero if its environment does not say.
std::int64_t ThreadsInUse(const v1::Result& result);

}  // namespace regatta
