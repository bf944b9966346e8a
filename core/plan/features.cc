#include "core/plan/features.h"

#include <algorithm>
#include <array>

#include "core/plan/command_extras.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

struct Feature {
  const char* name;
  const char* description;
  bool (*is_needed_by)(const v1::Task& task);
};

bool StatesADirection(const v1::Task& task) {
  return std::ranges::any_of(task.command().metrics(),
                             [](const v1::MetricPattern& each) { return !each.better().empty(); });
}

// An older agent judges an A/B run by throughput or wall time, whichever metric was named.
bool NamesAnAbMetric(const v1::Task& task) { return !task.contest().a().command().metrics().empty(); }

bool ParsesLanguageModelTools(const v1::Task& task) {
  return task.command().parse() == "llama-bench" || task.command().parse() == "vllm";
}

bool PutsLoadOnAServer(const v1::Task& task) { return task.workload() == kServing; }

bool UsesCommandExtras(const v1::Task& task) { return HasExtras(task.command()); }

bool ChecksHealth(const v1::Task& task) { return task.workload() == kHealth; }

constexpr auto kFeatures = std::to_array<Feature>(
    {{"metric-direction", "a --metric with a direction", StatesADirection},
     {"ab-metric", "an A/B run with --metric", NamesAnAbMetric},
     {"llm-formats", "--parse llama-bench and --parse vllm", ParsesLanguageModelTools},
     {"llm-serve", "llm-serve", PutsLoadOnAServer},
     {"command-extras", "--as, --env, --secret, --setup and --keep", UsesCommandExtras},
     {"health", "a health check", ChecksHealth}});

}  // namespace

std::vector<std::string> AgentFeatures() {
  std::vector<std::string> names;
  std::ranges::transform(kFeatures, std::back_inserter(names), &Feature::name);
  return names;
}

std::string UnsupportedFeature(const v1::Agent& agent, const v1::Task& task) {
  for (const Feature& feature : kFeatures) {
    if (feature.is_needed_by(task) && std::ranges::count(agent.features(), feature.name) == 0)
      return feature.description;
  }
  return "";
}

}  // namespace regatta
