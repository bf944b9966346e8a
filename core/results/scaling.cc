#include "core/results/scaling.h"

#include <fmt/format.h>

#include <map>

#include "base/standard/interval.h"
#include "core/metrics/definitions.h"
#include "core/metrics/values.h"
#include "core/plan/devices.h"
#include "core/plan/ranks.h"

namespace regatta {
namespace {

double Ranks(const v1::Run& run) {
  return static_cast<double>(Nodes(run.task())) * DevicesPerNode(run.task());
}

double RateForEachUnit(const v1::Run& run) {
  const int threads =
      run.task().device() == "cpu" ? PositiveInteger(run.result().environment(), "threads", 1) : 1;
  return run.result().metrics().at("throughput").value() / Ranks(run) / threads;
}

// What the runs that can be compared share, with the batch divided by `parts`.
std::string Work(const v1::Run& run, double parts) {
  Params params = run.task().params();
  params.erase("devices");
  params.erase("nodes");
  if (const int batch = PositiveInteger(params, "batch", 0); batch > 0)
    params["batch"] = fmt::to_string(batch / parts);
  return fmt::format("{} {:?} {} {} {:?} {}", run.job_id(), run.machine(), KindOf(run.task().device()),
                     run.task().workload(), FormatParams(params),
                     run.result().metrics().at("throughput").unit());
}

}  // namespace

void AddScaling(std::span<v1::Run> runs) {
  const auto has_rate = [](const v1::Run& run) {
    return ValueOf(run.result().metrics(), "throughput").value_or(0) > 0;
  };
  std::map<std::string, std::vector<double>> alone;
  for (const v1::Run& run : runs) {
    if (has_rate(run) && Ranks(run) == 1) alone[Work(run, 1)].push_back(RateForEachUnit(run));
  }
  for (v1::Run& run : runs) {
    if (!has_rate(run) || Ranks(run) == 1) continue;
    const auto add = [&](const std::string& name, const std::string& work) {
      if (alone.contains(work))
        SetDefinedValue(*run.mutable_result(), name,
                        RateForEachUnit(run) / EstimateMean(alone.at(work)).value);
    };
    add("scaling_efficiency", Work(run, 1));
    if (Work(run, Ranks(run)) != Work(run, 1)) add("weak_scaling_efficiency", Work(run, Ranks(run)));
  }
}

}  // namespace regatta
