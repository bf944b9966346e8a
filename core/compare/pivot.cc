#include "core/compare/pivot.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "base/partition.h"
#include "core/types/params.h"

namespace regatta {
namespace {

using Row = v1::Comparison::Row;
using Indices = std::vector<int>;

std::optional<double> ToNumber(const std::string& text) {
  double number = 0;
  return absl::SimpleAtod(text, &number) && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

class PivotMaker {
 public:
  PivotMaker(const v1::Comparison& comparison, Indices indices)
      : comparison_(comparison), indices_(std::move(indices)) {
    for (const int i : indices_) {
      for (const auto& [name, value] : comparison.rows(i).params()) values_[name].insert(value);
    }
    std::erase_if(values_, [&](const auto& param) {
      return param.second.size() == 1 && std::ranges::all_of(indices_, [&](int i) {
               return comparison.rows(i).params().contains(param.first);
             });
    });
  }

  std::optional<v1::Comparison::Pivot> Make() const {
    const std::string axis = ChooseAxis();
    if (axis.empty()) return std::nullopt;
    std::vector<std::string> values(values_.at(axis).begin(), values_.at(axis).end());
    std::ranges::stable_sort(values, {},
                             [](const std::string& value) { return ToNumber(value).value_or(INFINITY); });

    v1::Comparison::Pivot pivot;
    const Row& first = comparison_.rows(indices_[0]);
    pivot.set_workload(first.workload());
    pivot.set_by(comparison_.groups(first.group() - 1).by());
    pivot.set_axis(axis);
    pivot.mutable_values()->Assign(values.begin(), values.end());
    const std::vector<Indices> lines = Lines(axis);
    std::map<std::string, int> namesakes;
    for (const Indices& line : lines) ++namesakes[NameOf(line[0], axis)];
    for (const Indices& members : lines) {
      auto& line = *pivot.add_lines();
      const std::string name = NameOf(members[0], axis);
      line.set_name(namesakes[name] == 1
                        ? name
                        : fmt::format("{} (job {})", name, comparison_.rows(members[0]).job_id()));
      for (const std::string& value : values) {
        const auto cell =
            std::ranges::find(members, value, [&](int i) { return comparison_.rows(i).params().at(axis); });
        line.add_rows(cell == members.end() ? -1 : *cell);
      }
    }
    return pivot;
  }

 private:
  std::string NameOf(int index, const std::string& axis) const {
    const Row& row = comparison_.rows(index);
    std::string name =
        row.device().empty() ? row.machine() : fmt::format("{} {}", row.machine(), row.device());
    for (const auto& param : values_) {
      if (param.first != axis && row.params().contains(param.first)) {
        name += fmt::format(" {}={}", param.first, row.params().at(param.first));
      }
    }
    return name;
  }

  // Jobs share a line, unless two of them measured one cell of it.
  std::vector<Indices> Lines(const std::string& axis) const {
    Indices members = indices_;
    std::erase_if(members, [&](int i) { return !comparison_.rows(i).params().contains(axis); });
    std::vector<Indices> lines;
    for (const Indices& line : Partition(members, [&](int i) { return NameOf(i, axis); })) {
      const bool clash =
          Partition(line, [&](int i) { return comparison_.rows(i).params().at(axis); }).size() < line.size();
      std::ranges::move(Partition(line, [&](int i) { return clash ? comparison_.rows(i).job_id() : 0; }),
                        std::back_inserter(lines));
    }
    return lines;
  }

  // Picks among the parameters that some line sweeps. A numeric one is preferred, and then the one with the
  // most values.
  std::string ChooseAxis() const {
    std::string axis;
    std::pair<bool, std::size_t> best;
    for (const auto& [name, values] : values_) {
      const std::pair merit(
          std::ranges::all_of(values, [](const auto& each) { return ToNumber(each).has_value(); }),
          values.size());
      const bool swept =
          std::ranges::any_of(Lines(name), [](const Indices& line) { return line.size() > 1; });
      // A target or a command line is not a setting to plot against.
      if (!swept || merit <= best || name == "until" || name == "target" || name == "command") continue;
      axis = name;
      best = merit;
    }
    return axis;
  }

  const v1::Comparison& comparison_;
  Indices indices_;
  std::map<std::string, std::set<std::string>> values_;  // Of the parameters that vary.
};

}  // namespace

void AddPivots(v1::Comparison& comparison) {
  Indices all(comparison.rows_size());
  std::iota(all.begin(), all.end(), 0);
  for (Indices& workload : Partition(all, [&](int i) { return comparison.rows(i).workload(); })) {
    if (auto pivot = PivotMaker(comparison, std::move(workload)).Make())
      *comparison.add_pivots() = std::move(*pivot);
  }
}

}  // namespace regatta
