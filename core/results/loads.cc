#include "core/results/loads.h"

#include <algorithm>

#include "core/plan/loads.h"

namespace regatta {
namespace {

// What the result has of its own, such as the server's start-up time, and not from its best load.
v1::Result WithoutLoads(v1::Result result) {
  if (const v1::Load* best = BestLoad(result)) {
    for (const auto& metric : best->result().metrics()) result.mutable_metrics()->erase(metric.first);
    google::protobuf::erase_if(*result.mutable_flags(), [&](const v1::Flag& flag) {
      return std::ranges::count(best->result().flags(), flag.name(), &v1::Flag::name) > 0;
    });
  }
  result.clear_distributions();
  result.clear_loads();
  return result;
}

}  // namespace

std::vector<v1::Run> RunsOfLoads(const v1::Run& run) {
  if (run.result().loads().empty()) return {run};
  v1::Run common = run;
  *common.mutable_result() = WithoutLoads(run.result());

  std::vector<v1::Run> runs;
  for (v1::Load load : run.result().loads()) {
    v1::Run& point = runs.emplace_back(common);
    for (const auto& [name, value] : load.params()) (*point.mutable_task()->mutable_params())[name] = value;
    if (!load.best()) point.mutable_result()->clear_devices();
    point.mutable_result()->MergeFrom(load.result());
    load.clear_result();
    *point.mutable_result()->add_loads() = std::move(load);
  }
  return runs;
}

std::vector<v1::Run> SplitIntoPoints(std::vector<v1::Run> runs) {
  std::vector<v1::Run> points;
  for (v1::Run& run : runs) {
    if (run.result().loads_size() < 2 || SearchesForRate(run.task())) {
      points.push_back(std::move(run));
    } else {
      std::ranges::move(RunsOfLoads(run), std::back_inserter(points));
    }
  }
  return points;
}

const v1::Load* BestLoad(const v1::Result& result) {
  const auto best = std::ranges::find_if(result.loads(), &v1::Load::best);
  return best == result.loads().end() ? nullptr : &*best;
}

}  // namespace regatta
