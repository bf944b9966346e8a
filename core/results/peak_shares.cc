#include "core/results/peak_shares.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>

#include "core/metrics/definitions.h"
#include "core/metrics/values.h"
#include "core/plan/ranks.h"
#include "core/types/params.h"

namespace regatta {
namespace {

using Peaks = std::vector<const v1::Run*>;

double RateOfPeak(const v1::Run& peak) { return ValueOf(peak.result().metrics(), "throughput").value_or(0); }

void AddGemmShare(const Peaks& peaks, v1::Run& run) {
  // The CPU kernels keep 16-bit weights, and may still multiply in fp32.
  std::string precision = Lookup(run.result().environment(), "products");
  if (precision.empty()) precision = Lookup(run.task().params(), "dtype");
  double best = 0;
  for (const v1::Run* peak : peaks) {
    if (peak->task().workload() == "gemm" && Lookup(peak->task().params(), "dtype") == precision)
      best = std::max(best, RateOfPeak(*peak));
  }
  const std::optional<v1::Metric> flops = MetricIn(run.result().metrics(), "flops", "GFLOP/s");
  if (!flops || best == 0) return;
  const double rate =
      best * Nodes(run.task()) * (run.task().device() == "cpu" ? 1 : DevicesPerNode(run.task()));
  SetDefinedValue(*run.mutable_result(), "gemm_rate", rate);
  SetDefinedValue(*run.mutable_result(), "gemm_share", flops->value() / rate);
}

void AddBandwidthShare(const Peaks& peaks, v1::Run& run) {
  std::pair<std::int64_t, double> best;  // The array's size, and the rate.
  for (const v1::Run* peak : peaks) {
    std::int64_t size = 0;
    if (Lookup(peak->task().params(), "op") == "read" &&
        absl::SimpleAtoi(Lookup(peak->task().params(), "mib"), &size))
      best = std::max(best, {size, RateOfPeak(*peak)});
  }
  const std::optional<v1::Metric> rate = MetricIn(run.result().metrics(), "read_rate", "GB/s");
  if (!rate || best.second == 0) return;
  SetDefinedValue(*run.mutable_result(), "read_bandwidth", best.second);
  SetDefinedValue(*run.mutable_result(), "bandwidth_share", rate->value() / best.second);
}

}  // namespace

void AddPeakShares(std::span<v1::Run> runs, std::span<const v1::Run> peaks) {
  const auto place = [](const v1::Run& run) { return std::tuple(run.agent_id(), run.task().device()); };
  std::map<decltype(place({})), Peaks> by_place;
  for (const v1::Run& peak : peaks) by_place[place(peak)].push_back(&peak);
  for (v1::Run& run : runs) {
    if (!run.has_result()) continue;
    Peaks usable = by_place[place(run)];
    if (run.task().device() == "cpu")
      std::erase_if(usable, [&](const v1::Run* peak) {
        return ThreadsInUse(peak->result()) < ThreadsInUse(run.result());
      });
    AddGemmShare(usable, run);
    AddBandwidthShare(usable, run);
  }
}

}  // namespace regatta
