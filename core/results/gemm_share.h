#pragma once

#include <span>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Gives each result that has `flops` its `gemm_rate`, the best of `gemms` on the same agent and device at the
// same precision, and its `gemm_share` of that. The rate counts once for each of its accelerators and
// machines. A gemm on fewer of a CPU's threads than the run had is no yardstick for it.
void AddGemmShares(std::span<v1::Run> runs, std::span<const v1::Run> gemms);

}  // namespace regatta
