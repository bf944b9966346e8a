#include "present/text/task_columns.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "present/text/units.h"

namespace regatta {

ParamColumns::ParamColumns(std::span<const Params* const> rows) : shared_(*rows.front()) {
  for (const Params* row : rows) {
    for (const auto& [name, value] : *row) {
      if (!shared_.contains(name) || shared_.at(name) != value) varying_.insert(name);
    }
    for (const auto& param : shared_) {
      if (!row->contains(param.first)) varying_.insert(param.first);
    }
  }
  for (const std::string& name : varying_) shared_.erase(name);
}

std::string ParamColumns::Title(const std::string& workload, const Screen& screen) const {
  return fmt::format("{}  {}\n", screen.Paint(workload, Tone::kStrong),
                     screen.Paint(FormatParams(shared_), Tone::kFaint));
}

void ParamColumns::Set(Table& table, const Params& params) const {
  for (const std::string& name : varying_)
    table.SetNumber(name + "#param", params.contains(name) ? params.at(name) : "-");
}

void SetMetric(Table& table, const Metrics& metrics, const std::string& name) {
  const auto metric = metrics.find(name);
  const bool measured = metric != metrics.end();
  table.SetNumber(name, measured ? FormatQuantity(metric->second.value(), metric->second.unit()) : "");
  table.Set("#margin of " + name, {measured ? FormatMargin(metric->second) : "", Tone::kFaint},
            Table::Align::kRight);
}

}  // namespace regatta
