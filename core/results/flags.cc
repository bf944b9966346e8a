#include "core/results/flags.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/metrics/values.h"
#include "core/plan/ranks.h"
#include "core/types/params.h"

namespace regatta {
namespace {

constexpr double kUnsteadyMargin = 0.10;

void JudgeThroughput(bool has_steps, v1::Result& result) {
  const auto found = result.metrics().find("throughput");
  if (found == result.metrics().end()) return;
  const v1::Metric& throughput = found->second;
  if (!throughput.has_high()) {
    if (has_steps)
      AddFlag(result, "few-steps", "too few steps were measured for an interval", "Raise --duration.");
  } else if (const double margin = (throughput.high() / throughput.value()) - 1; margin > kUnsteadyMargin) {
    AddFlag(result, "unsteady", fmt::format("the rate moved within the run (±{:.0f}%)", margin * 100),
            "Stop other work on the machine, or raise --duration.");
  }
}

// OpenBLAS picks a kernel for older CPUs when it is told to, or does not know this one.
void JudgeMathKernel(v1::Result& result) {
  constexpr std::array kBeforeAvx2 = {"prescott", "core2", "nehalem", "barcelona", "sandybridge"};
  const std::string kernel = absl::AsciiStrToLower(Lookup(result.environment(), "math_kernel"));
  const std::string cpu = Lookup(result.environment(), "cpu_capability");
  const bool before_avx2 = std::ranges::count(kBeforeAvx2, kernel) > 0;
  const bool before_avx512 = before_avx2 || kernel == "haswell" || kernel == "zen";
  if ((cpu == "AVX512" && before_avx512) || (cpu == "AVX2" && before_avx2)) {
    AddFlag(result, "slow-math-library",
            fmt::format("OpenBLAS ran its {} kernel on a CPU with {}",
                        Lookup(result.environment(), "math_kernel"), cpu),
            Lookup(result.environment(), "OPENBLAS_CORETYPE").empty()
                ? "Use a newer OpenBLAS."
                : "Unset OPENBLAS_CORETYPE where the agent starts.");
  }
}

void JudgeThreads(int usable_cpus, v1::Result& result) {
  if (const std::int64_t threads = ThreadsInUse(result); threads > usable_cpus) {
    AddFlag(result, "oversubscribed", fmt::format("{} threads shared {} usable CPUs", threads, usable_cpus),
            "Lower threads, workers or devices.");
  }
}

}  // namespace

void AddFlags(const HostConditions& conditions, v1::Result& result) {
  JudgeThroughput(conditions.has_steps, result);
  if (conditions.multiplies) JudgeMathKernel(result);
  JudgeThreads(conditions.usable_cpus, result);
  if (conditions.throttled_periods > 0) {
    AddFlag(result, "throttled",
            fmt::format("the cgroup's CPU quota ran out in {} periods", conditions.throttled_periods),
            "Raise the container's CPU limit, or lower threads.");
  }
  if (conditions.shared_host) {
    AddFlag(result, "shared-host", "other agents may have run benchmarks on this host at the same time",
            "Start the agent without --share-host.");
  }
}

}  // namespace regatta
