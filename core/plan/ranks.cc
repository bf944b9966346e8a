#include "core/plan/ranks.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/standard/interval.h"
#include "core/metrics/values.h"
#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/types/params.h"

namespace regatta {
namespace {

int Number(const Params& params, const std::string& name, int otherwise) {
  int number = 0;
  return absl::SimpleAtoi(Lookup(params, name), &number) && number > 0 ? number : otherwise;
}

double Ranks(const v1::Run& run) {
  return static_cast<double>(Nodes(run.task())) * DevicesPerNode(run.task());
}

double RateForEachUnit(const v1::Run& run) {
  const int threads = run.task().device() == "cpu" ? Number(run.result().environment(), "threads", 1) : 1;
  return run.result().metrics().at("throughput").value() / Ranks(run) / threads;
}

// What the runs that can be compared share, with the batch divided by `parts`.
std::string Work(const v1::Run& run, double parts) {
  Params params = run.task().params();
  params.erase("devices");
  params.erase("nodes");
  if (const int batch = Number(params, "batch", 0); batch > 0)
    params["batch"] = fmt::to_string(batch / parts);
  return fmt::format("{} {:?} {} {} {:?} {}", run.job_id(), run.machine(), KindOf(run.task().device()),
                     run.task().workload(), FormatParams(params),
                     run.result().metrics().at("throughput").unit());
}

}  // namespace

int Nodes(const v1::Task& task) { return Number(task.params(), "nodes", 1); }

int DevicesPerNode(const v1::Task& task) { return Number(task.params(), "devices", 1); }

bool NeedsHost(const v1::Task& task) {
  const std::string kind = KindOf(task.device());
  const std::string mode = Lookup(task.params(), "mode");
  return task.workload() != kCommand &&
         (Nodes(task) > 1 || DevicesPerNode(task) > 1 || kind == "xla" || kind == "hpu" || kind == "lazy" ||
          mode == "compiled" || (kind == "cuda" && mode == "graph"));
}

std::int64_t ThreadsInUse(const v1::Result& result) {
  return std::int64_t{Number(result.environment(), "threads", 0)} *
         Number(result.environment(), "workers", 1);
}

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
        SetValue(*run.mutable_result(), name, RateForEachUnit(run) / EstimateMean(alone.at(work)).value,
                 "fraction");
    };
    add("scaling_efficiency", Work(run, 1));
    if (Work(run, Ranks(run)) != Work(run, 1)) add("weak_scaling_efficiency", Work(run, Ranks(run)));
  }
}

}  // namespace regatta
