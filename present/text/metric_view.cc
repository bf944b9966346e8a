#include "present/text/metric_view.h"

#include <fmt/format.h>

#include "present/text/table.h"

namespace regatta {
namespace {

const char* DescribeWatched(Watched watched) {
  if (watched == Watched::kAsSpeed)
    return "by schedules, if a result has no throughput and this is its best measure of speed";
  return watched == Watched::kAlways ? "by schedules" : "no";
}

}  // namespace

std::string RenderMetricDefinitions(std::span<const MetricDefinition> definitions, const Screen& screen) {
  Table table;
  for (const MetricDefinition& each : definitions) {
    table.StartRow();
    table.Set("metric", {std::string(each.name), Tone::kStrong});
    table.Set("unit", {std::string(each.unit)});
    table.Set("better", {ToText(each.better)});
    table.Set("watched", {each.watched == Watched::kNever ? "" : ToText(each.watched)});
    table.Set("meaning", {std::string(each.description)});
  }
  return table.Render(screen);
}

std::string RenderMetricDefinition(const MetricDefinition& definition, const Screen& screen) {
  Table table;
  const auto add = [&](const char* name, std::string_view text) {
    if (text.empty()) return;
    table.StartRow();
    table.Set("#name", {name});
    table.Set("#value", {std::string(text)});
  };
  add("unit", definition.unit.empty() ? "none" : definition.unit);
  add("better", ToText(definition.better));
  add("watched", DescribeWatched(definition.watched));
  add("derived from", definition.derived_from);
  return fmt::format("{}  {}\n\n{}", screen.Paint(definition.name, Tone::kStrong),
                     screen.Paint(definition.description), table.Render(screen, 2));
}

}  // namespace regatta
