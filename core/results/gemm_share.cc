#include "core/results/gemm_share.h"

#include <algorithm>
#include <map>

#include "core/metrics/definitions.h"
#include "core/metrics/values.h"
#include "core/plan/ranks.h"
#include "core/types/params.h"

namespace regatta {

void AddGemmShares(std::span<v1::Run> runs, std::span<const v1::Run> gemms) {
  const auto setting = [](const v1::Run& run) {
    return std::tuple(run.agent_id(), run.task().device(), Lookup(run.task().params(), "dtype"));
  };
  std::map<decltype(setting({})), std::vector<const v1::Result*>> measured;
  for (const v1::Run& gemm : gemms) measured[setting(gemm)].push_back(&gemm.result());

  for (v1::Run& run : runs) {
    const std::optional<v1::Metric> flops = MetricIn(run.result().metrics(), "flops", "GFLOP/s");
    const bool on_cpu = run.task().device() == "cpu";
    double best = 0;
    for (const v1::Result* gemm : measured[setting(run)]) {
      if (!on_cpu || ThreadsInUse(*gemm) >= ThreadsInUse(run.result()))
        best = std::max(best, ValueOf(gemm->metrics(), "throughput").value_or(0));
    }
    if (!flops || best == 0) continue;
    const double rate = best * Nodes(run.task()) * (on_cpu ? 1 : DevicesPerNode(run.task()));
    SetDefinedValue(*run.mutable_result(), "gemm_rate", rate);
    SetDefinedValue(*run.mutable_result(), "gemm_share", flops->value() / rate);
  }
}

}  // namespace regatta
