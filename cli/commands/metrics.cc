#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/metric_view.h"

namespace regatta {
namespace {

const MetricDefinition& DefinitionNamed(const std::string& name) {
  if (const MetricDefinition* found = FindDefinition(absl::AsciiStrToLower(name))) return *found;
  std::vector<std::string> names;
  for (const MetricDefinition& each : MetricDefinitions()) names.emplace_back(each.name);
  throw NotFound("Regatta defines no metric '{}'; {}", name, Suggest(name, names));
}

Action DeclareMetrics(CLI::App& command) {
  command.description("List the metrics that Regatta defines: their units, directions and meanings");
  command.footer("Examples:\n  regatta metrics\n  regatta metrics cost_per_epoch");
  const auto name = std::make_shared<std::string>();
  command.add_option("NAME", *name, "A metric")->type_name("");

  return [name](const Globals& globals) {
    if (!name->empty()) {
      const MetricDefinition& one = DefinitionNamed(*name);
      Print(globals.json ? MetricDefinitionsJson({&one, 1}) : RenderMetricDefinition(one, StandardOutput()));
      return 0;
    }
    std::vector<MetricDefinition> all(MetricDefinitions().begin(), MetricDefinitions().end());
    std::ranges::sort(all, {}, &MetricDefinition::name);
    Print(globals.json ? MetricDefinitionsJson(all) : RenderMetricDefinitions(all, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kMetricsCommand({.name = "metrics",
                                             .order = {CommandGroup::kResults, 60},
                                             .declare = DeclareMetrics});

}  // namespace
}  // namespace regatta
