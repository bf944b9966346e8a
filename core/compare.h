#pragma once

#include <span>
#include <string>

#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

struct CompareOptions {
  std::string by;        // Empty means throughput.
  std::string baseline;  // A machine. Empty means the worst row of each group.
};

// Ranks the runs that succeeded. Rows with the same workload and parameters form a group. Where nothing in a
// workload was measured twice, as in a sweep on one machine, its points are ranked against each other
// instead.
v1::Comparison Compare(std::span<const v1::Run> runs, const CompareOptions& options);

}  // namespace regatta
