#include "core/plan/loads.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "base/standard/latency_limits.h"
#include "core/plan/command.h"
#include "core/plan/ranks.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

LatencyLimits LimitsOf(const v1::Task& task) {
  try {
    return ParseLatencyLimits(Lookup(task.params(), kWithin));
  } catch (const std::invalid_argument& error) {
    throw Invalid("{}", error.what());
  }
}

void CheckLimitsFit(const v1::Task& task, const LatencyLimits& limits) {
  const Params& params = task.params();
  for (const LatencyLimit& limit : limits) {
    if (limit.time != "latency" && task.workload() != kServing)
      throw Invalid("{} streams no tokens, so its limits are on latency, as in 'latency_p99<100ms'",
                    task.workload());
    if (limit.time == "tpot" && Lookup(params, "output") == "1" && !params.contains("output_max"))
      throw Invalid("with output=1 there is no time per token for {} to limit", limit.metric());
    if (PositiveInteger(params, "requests", INT32_MAX) < FewestRequests(limit))
      throw Invalid("{} needs requests={} or more, since a percentile needs one request beyond it",
                    limit.metric(), FewestRequests(limit));
  }
}

void CheckRequests(const Params& params) {
  const int requests = PositiveInteger(params, "requests", INT32_MAX);
  if (params.contains("rate")) {
    if (requests < 2) throw Invalid("a rate needs requests=2 or more");
    return;
  }
  if (params.contains("arrivals")) throw Invalid("arrivals goes with a rate; add rate=N or rate=max");
  const std::string concurrencies = Lookup(params, "concurrency");
  for (const std::string_view each : absl::StrSplit(concurrencies, ',')) {
    if (int users = 0; absl::SimpleAtoi(each, &users) && users > requests)
      throw Invalid("concurrency={0} needs requests={0} or more, and several times that to settle", users);
  }
}

}  // namespace

bool HasLoad(const v1::Task& task) {
  return task.workload() == kServing ||
         (task.workload() != kCommand && !task.has_command() && task.params().contains("rate"));
}

bool SearchesForRate(const v1::Task& task) { return Lookup(task.params(), "rate") == kHighestRate; }

void JoinLoads(const v1::Command& server, std::vector<v1::Axis>& axes) {
  auto axis = std::ranges::find(axes, "rate", &v1::Axis::name);
  if (axis == axes.end()) axis = std::ranges::find(axes, "concurrency", &v1::Axis::name);
  if (axis == axes.end() || UsesPlaceholder(server, axis->name())) return;

  std::vector<std::string> loads(axis->values().begin(), axis->values().end());
  const bool searches = std::erase(loads, kHighestRate) > 0;
  if (std::ssize(loads) > limits::kLoads)
    throw Invalid("one server takes {} loads, and {} has {}", limits::kLoads, axis->name(), loads.size());
  axis->clear_values();
  if (!loads.empty()) axis->add_values(absl::StrJoin(loads, ","));
  if (searches) axis->add_values(kHighestRate);
}

void SettleLoad(v1::Task& task) {
  if (task.workload() == kCommand) return;
  if (!HasLoad(task)) {
    for (const char* name : {kWithin, "requests", "max_wait"}) {
      if (task.params().contains(name)) throw Invalid("{} goes with a rate; add rate=N or rate=max", name);
    }
    return;
  }
  const LatencyLimits limits = LimitsOf(task);
  if (SearchesForRate(task) && limits.empty())
    throw Invalid("rate=max needs limits, as in --within '{}'",
                  task.workload() == kServing ? "ttft_p99<2s,tpot_p99<100ms" : "latency_p99<100ms");
  if (task.stopping().has_precision() && !SearchesForRate(task))
    throw Invalid("a load ends by its requests or its --duration; only rate=max takes --precision");
  CheckLimitsFit(task, limits);
  CheckRequests(task.params());
  task.mutable_params()->erase(kWithin);
  if (!limits.empty()) (*task.mutable_params())[kWithin] = FormatLatencyLimits(limits);
}

}  // namespace regatta
