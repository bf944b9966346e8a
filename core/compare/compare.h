#pragma once

#include <absl/time/civil_time.h>

#include <span>
#include <vector>

#include "core/prices/price.h"
#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Ranks the runs that succeeded. Rows with the same workload and parameters form a group. Where nothing in a
// workload was measured twice, as in a sweep on one machine, its points are ranked against each other
// instead.
v1::Comparison Compare(std::vector<v1::Run> runs, const v1::CompareOptions& options,
                       const PriceList& list = {});

}  // namespace regatta
