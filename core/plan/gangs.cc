#include "core/plan/gangs.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/partition.h"
#include "core/plan/ranks.h"
#include "core/plan/runtimes.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {

void FormGangs(std::vector<v1::Run>& runs, std::span<const v1::Agent* const> agents, int& gangs) {
  const auto is_node = [](const v1::Run& run) { return Nodes(run.task()) > 1 && !IsFinal(run.state()); };
  const auto first_node = std::ranges::stable_partition(runs, std::not_fn(is_node)).begin();
  if (first_node == runs.end()) return;
  const std::vector<v1::Run> nodes(first_node, runs.end());
  runs.erase(first_node, runs.end());

  std::map<std::string, const v1::Agent*> by_id;
  for (const v1::Agent* agent : agents) by_id[agent->id()] = agent;
  const auto kinship = [&](const v1::Run& run) {
    return std::tuple(FormatParams(run.task().params()), run.task().device(),
                      RuntimeFor(*by_id.at(run.agent_id()), run.task())->version());
  };
  std::set<int> sizes_formed;
  // A gang's runs are adjacent, so that every agent takes the gangs in the same order.
  for (std::vector<v1::Run>& alike : Partition(nodes, kinship)) {
    const int size = Nodes(alike[0].task());
    for (int i = 0; v1::Run& run : alike) {
      if (i < std::ssize(alike) / size * size) {
        run.set_node(i % size);
        run.set_gang(run.node() == 0 ? ++gangs : gangs);
        sizes_formed.insert(size);
      } else {
        run.set_state(v1::RUN_STATE_SKIPPED);
        run.set_reason(reason::kUnsupported);
        run.set_message(fmt::format("it is left over when the agents like it form groups of {}", size));
      }
      runs.push_back(std::move(run));
      ++i;
    }
  }
  for (const v1::Run& run : nodes) {
    if (!sizes_formed.contains(Nodes(run.task())))
      throw Invalid("nodes={0} needs {0} matching agents with the same kind of device and PyTorch",
                    Nodes(run.task()));
  }
}

void KeepNodesPart(int node, v1::Outcome& outcome) {
  if (!outcome.has_result()) return;
  v1::Result& result = *outcome.mutable_result();
  result.clear_portion();
  const auto is_energy = [](const auto& metric) {
    return metric.first == "power" || metric.first == "energy";
  };
  const auto is_the_gangs = [&](const auto& metric) {
    return !is_energy(metric) && metric.first != "total_time";
  };
  if (node == 0) {
    // One node's energy would be mistaken for the whole gang's.
    google::protobuf::erase_if(*result.mutable_metrics(), is_energy);
    return;
  }
  google::protobuf::erase_if(*result.mutable_metrics(), is_the_gangs);
  result.clear_epochs();
  result.clear_candidates();
  result.clear_distributions();
  outcome.clear_steps();
}

}  // namespace regatta
