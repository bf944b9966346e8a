#pragma once

#include <span>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Gives each result on several devices its `scaling_efficiency`, if its job has the same work on one device
// of the same machine, and its `weak_scaling_efficiency`, if it has one device's share of the batch there. On
// CPUs the ideal speed-up is that of the threads in use.
void AddScaling(std::span<v1::Run> runs);

}  // namespace regatta
