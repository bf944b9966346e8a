#pragma once

#include "regatta/v1/comparison.pb.h"

namespace regatta {

// Adds a pivot for each workload in which some machine has results at two values of a parameter.
void AddPivots(v1::Comparison& comparison);

}  // namespace regatta
