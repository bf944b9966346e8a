#pragma once

#include <span>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Gives each result that has `flops` its `gemm_rate`, the best of `gemms` on the same agent and device at the
// same precision, and its `gemm_share` of that. The rate is multiplied by the run's accelerators and
// machines. On a CPU, a gemm with fewer threads than the run is not used.
void AddGemmShares(std::span<v1::Run> runs, std::span<const v1::Run> gemms);

}  // namespace regatta
