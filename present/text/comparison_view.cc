#include "present/text/comparison_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/partition.h"
#include "core/metrics/definitions.h"
#include "present/text/task_columns.h"
#include "present/text/units.h"

namespace regatta {
namespace {

using Row = v1::Comparison::Row;
using Rows = std::vector<const Row*>;

std::string Figure(const Row& row, const std::string& name) {
  return row.metrics().contains(name)
             ? FormatQuantity(row.metrics().at(name).value(), row.metrics().at(name).unit())
             : "";
}

// The tables of one group, which all begin with what tells its rows apart.
class GroupView {
 public:
  GroupView(Rows rows, const v1::Comparison::Group& group)
      : rows_(std::move(rows)), group_(group), columns_(ParamsOf(rows_)) {}

  std::string Render(const Screen& screen) const {
    std::string text = columns_.Title(rows_[0]->workload(), screen) + Speeds().Render(screen, 2);
    if (std::ranges::any_of(
            rows_, [](const Row* row) { return row->has_price() || row->metrics().contains("power"); })) {
      text += "\n" + Costs().Render(screen, 2);
    }
    if (rows_.size() == 1) return text;
    text += "\n";
    for (const std::string& sentence : group_.conclusions()) text += "  " + screen.Paint(sentence) + "\n";
    return text;
  }

 private:
  static std::vector<const Params*> ParamsOf(const Rows& rows) {
    std::vector<const Params*> params;
    std::ranges::transform(rows, std::back_inserter(params), [](const Row* row) { return &row->params(); });
    return params;
  }

  void StartRow(Table& table, const Row& row) const {
    table.StartRow();
    table.Set("machine", {row.machine()});
    table.Set("device", {row.device()});
    if (std::ranges::any_of(rows_, [&](const Row* other) { return other->job_id() != row.job_id(); })) {
      table.SetNumber("job", std::to_string(row.job_id()));
    }
    columns_.Set(table, row.params());
  }

  Table Speeds() const {
    const std::optional<double> best = ValueOf(rows_[0]->metrics(), "speedup");
    const MetricDefinition* ranked = FindDefinition(group_.by());
    const bool by_speed = ranked == nullptr || (ranked->cost_rank == 0 && !ranked->scores_model);
    const bool repeated = std::ranges::any_of(rows_, [](const Row* row) { return row->repeats() > 1; });
    Table table;
    for (const Row* row : rows_) {
      StartRow(table, *row);
      table.SetNumber("repeats", repeated ? std::to_string(row->repeats()) : "");
      SetMetric(table, row->metrics(), group_.by());
      table.SetNumber(by_speed ? "speedup" : "times better", Figure(*row, "speedup"));
      const std::optional<double> speedup = ValueOf(row->metrics(), "speedup");
      table.Set("#bar", {.tone = Tone::kAccent,
                         .bar = speedup && best ? std::optional(*speedup / *best) : std::nullopt});
      for (const std::string& name : MetricsIn(kInSpeedTable)) SetMetric(table, row->metrics(), name);
      if (row->metrics().contains("time_to_target"))
        table.SetNumber("total_time", Figure(*row, "total_time"));
      if (!row->metrics().contains("epoch_time")) table.SetNumber("latency_p99", Figure(*row, "latency_p99"));

      std::vector<std::string> remarks(row->flags().begin(), row->flags().end());
      if (!row->metrics().contains(group_.by())) remarks.push_back("no " + group_.by());
      if (!row->mismatches().empty())
        remarks.push_back(fmt::format("other {}", fmt::join(row->mismatches(), "/")));
      table.Set("#remarks", {fmt::to_string(fmt::join(remarks, ", ")), Tone::kWarning});
    }
    return table;
  }

  Table Costs() const {
    Table table;
    for (const Row* row : rows_) {
      StartRow(table, *row);
      table.SetNumber("price",
                      row->has_price() ? FormatQuantity(row->price().usd_per_hour(), "USD") + "/h" : "");
      table.Set("plan", {row->price().plan()});
      const std::optional<double> value = ValueOf(row->metrics(), "throughput_per_price");
      table.SetNumber("throughput per USD/h", value ? FormatQuantity(*value, "") : "");
      for (const std::string& name : MetricsIn(kInCostTable)) table.SetNumber(name, Figure(*row, name));
      if (!value || row->metrics().contains("cost_to_target"))
        table.SetNumber("total_cost", Figure(*row, "total_cost"));
      table.Set("#frontier", {row->frontier() && rows_.size() > 1 ? "unbeaten" : "", Tone::kGood});
    }
    return table;
  }

  Rows rows_;
  const v1::Comparison::Group& group_;
  ParamColumns columns_;
};

std::string RenderPivot(const v1::Comparison& comparison, const v1::Comparison::Pivot& pivot,
                        const Screen& screen) {
  Table table;
  for (const v1::Comparison::Pivot::Line& line : pivot.lines()) {
    table.StartRow();
    table.Set("#line", {line.name()});
    for (int i = 0; i < pivot.values_size(); ++i) {
      table.SetNumber(fmt::format("{}={}", pivot.axis(), pivot.values(i)),
                      line.rows(i) < 0 ? "-" : Figure(comparison.rows(line.rows(i)), pivot.by()));
    }
  }
  return fmt::format("{}  {}\n{}", screen.Paint(pivot.workload(), Tone::kStrong),
                     screen.Paint(fmt::format("{} by {}", pivot.by(), pivot.axis()), Tone::kFaint),
                     table.Render(screen, 2));
}

}  // namespace

std::string RenderComparison(const v1::Comparison& comparison, const Screen& screen) {
  std::vector<std::string> blocks;
  for (const v1::Comparison::Pivot& pivot : comparison.pivots()) {
    if (pivot.lines_size() > 1) blocks.push_back(RenderPivot(comparison, pivot, screen));
  }
  Rows rows;
  for (const Row& row : comparison.rows()) rows.push_back(&row);
  for (const Rows& group : Partition(rows, [](const Row* row) { return row->group(); })) {
    blocks.push_back(GroupView(group, comparison.groups(group[0]->group() - 1)).Render(screen));
  }
  if (!comparison.notes().empty()) blocks.emplace_back();
  for (const std::string& note : comparison.notes())
    blocks.back() += screen.Paint(note, Tone::kWarning) + "\n";
  return fmt::to_string(fmt::join(blocks, "\n"));
}

}  // namespace regatta
