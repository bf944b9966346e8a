#include "core/plan/ab_plan.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "base/durations.h"
#include "base/error.h"
#include "base/origin.h"
#include "core/plan/loads.h"
#include "core/plan/ranks.h"
#include "core/plan/serving.h"
#include "core/plan/stopping.h"
#include "core/plan/sweep.h"
#include "core/types/params.h"

namespace regatta {
namespace {

constexpr double kDefaultMargin = 0.02;

v1::Task MakeSide(v1::Benchmark benchmark, const v1::Sides::Side& side, const v1::Workload& workload) {
  for (const v1::Axis& axis : side.params()) {
    google::protobuf::erase_if(*benchmark.mutable_sweep(), [&](const v1::Axis& each) {
      return absl::EqualsIgnoreCase(each.name(), axis.name());
    });
  }
  benchmark.mutable_sweep()->MergeFrom(side.params());
  if (!side.command().argv().empty()) *benchmark.mutable_command()->mutable_argv() = side.command().argv();
  const std::vector<v1::Task> tasks = ExpandSweep(benchmark, workload);
  if (tasks.size() != 1) throw Invalid("a side is one point, and this sweep has {}", tasks.size());
  if (Nodes(tasks[0]) > 1)
    throw Invalid("the sides take turns on one machine, so neither can have several nodes");
  if (HasLoad(tasks[0]) && tasks[0].params().contains("rate") && !SearchesForRate(tasks[0]))
    throw Invalid("at a fixed rate both sides have the same throughput, however slow one is; use rate=max");
  return tasks[0];
}

}  // namespace

v1::Task MakeAbTask(const v1::Benchmark& benchmark, const v1::Workload& workload) {
  const v1::Sides& sides = benchmark.sides();
  const v1::Stopping& stopping = benchmark.stopping();
  if (SaysWhenToStop(stopping) || benchmark.profile()) {
    throw Invalid("an A/B run has a budget, and no duration, precision, target or profile");
  }
  v1::Task task;
  v1::Contest& contest = *task.mutable_contest();
  *contest.mutable_a() = At("side A", [&] { return MakeSide(benchmark, sides.a(), workload); });
  *contest.mutable_b() = At("side B", [&] { return MakeSide(benchmark, sides.b(), workload); });
  if (MeasuresRunningServer(contest.a()) != MeasuresRunningServer(contest.b()))
    throw Invalid("give both sides a url, or both a command");
  *contest.mutable_budget() = sides.has_budget() ? sides.budget() : ToProto(std::chrono::minutes(1));
  contest.set_margin(sides.has_margin() ? sides.margin() : kDefaultMargin);
  CheckDuration("budget", contest.budget());
  if (!IsShare(contest.margin())) throw Invalid("the margin must lie between 0 and 1");

  task.set_workload(workload.name());
  task.set_upload(benchmark.upload().id());
  task.set_device(contest.a().device());
  *task.mutable_stopping() = stopping;
  *task.mutable_stopping()->mutable_duration() = contest.budget();
  for (const auto& [name, value] : contest.a().params()) {
    if (Lookup(contest.b().params(), name) == value) (*task.mutable_params())[name] = value;
  }
  return task;
}

}  // namespace regatta
