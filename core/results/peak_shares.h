#pragma once

#include <span>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Says how much of its device's measured rates each run reached. `peaks` are runs of `gemm` and `bandwidth`,
// of which those on the same agent and device count. On a CPU, one with fewer threads than the run does not.
//
// A result with `flops` gets `gemm_rate`, the best gemm at the precision of its products times its
// accelerators and machines, and `gemm_share`. One with `read_rate` gets `read_bandwidth` and
// `bandwidth_share`, from the largest array that was read, since a small one fits in a cache.
void AddPeakShares(std::span<v1::Run> runs, std::span<const v1::Run> peaks);

}  // namespace regatta
