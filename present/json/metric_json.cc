#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {

std::string MetricDefinitionsJson(std::span<const MetricDefinition> definitions) {
  const auto definition_json = [](const MetricDefinition& each) -> Json {
    return {{"name", each.name},
            {"unit", each.unit},
            {"better", ToText(each.better)},
            {"description", each.description},
            {"watched", ToText(each.watched)},
            {"derived_from", If(!each.derived_from.empty(), each.derived_from)}};
  };
  return Dump({{"metrics", Array(definitions, definition_json)}});
}

}  // namespace regatta
