#include "core/compare/align.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "core/metrics/definitions.h"
#include "core/metrics/units.h"

namespace regatta {
namespace {

using Values = std::vector<v1::Metric*>;

void ShareDirection(const Values& values) {
  std::set<std::string> stated;
  for (const v1::Metric* each : values) {
    if (!each->better().empty()) stated.insert(each->better());
  }
  if (stated.size() != 1) return;
  for (v1::Metric* each : values) each->set_better(*stated.begin());
}

// Values that already share a unit are left as they were stored.
void UseOneUnit(const std::string& name, const std::string& base, const Values& values, Notes& notes) {
  std::set<std::string> units;
  for (const v1::Metric* each : values) units.insert(each->unit());
  if (units.size() == 1) return;
  const std::string target = units.contains(base) ? base : *units.begin();
  for (v1::Metric* each : values) *each = Convert(*each, target).value_or(*each);
  units.erase(target);
  const MetricDefinition* definition = FindDefinition(name);
  if (!definition || !definition->derive)
    notes.insert(fmt::format("{} was converted from {} to {}.", name, fmt::join(units, " and "), target));
}

}  // namespace

void AlignMetrics(std::span<v1::Run> runs, Notes& notes) {
  // By workload and name, and then by unit.
  std::map<std::pair<std::string, std::string>, std::map<std::string, Values>> metrics;
  for (v1::Run& run : runs) {
    for (auto& [name, metric] : *run.mutable_result()->mutable_metrics())
      metrics[{run.task().workload(), name}][metric.unit()].push_back(&metric);
  }
  for (const auto& [key, by_unit] : metrics) {
    const std::string& name = key.second;
    std::map<std::string, Values> by_base;
    for (const auto& [unit, values] : by_unit) {
      Values& alike = by_base[DescribeUnit(unit).base];
      alike.insert(alike.end(), values.begin(), values.end());
    }
    for (const auto& [base, values] : by_base) {
      ShareDirection(values);
      UseOneUnit(name, base, values, notes);
    }
  }
}

}  // namespace regatta
