#include "present/sheets/grid.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/printable.h"
#include "core/formats/common/export_columns.h"
#include "core/results/loads.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

GridCell Number(double value) { return {fmt::format("{}", value), true}; }

// By the order of their kinds, and then by name.
using Cells = std::map<std::pair<int, std::string>, GridCell>;

Cells CellsOf(const v1::Run& run) {
  const v1::Result& result = run.result();
  std::vector<std::string> flags;
  for (const v1::Flag& flag : result.flags()) flags.push_back(flag.name());
  Cells cells;
  int place = 0;
  const auto add = [&](const char* name, GridCell cell) { cells[{place++, name}] = std::move(cell); };
  add("regatta_run", {std::to_string(run.id()), true});
  add("machine", {run.machine()});
  add("workload", {run.task().workload()});
  add("device", {run.task().device()});
  add("state", {StateName(run.state())});
  add("reason", {run.reason()});
  add("flags", {fmt::to_string(fmt::join(flags, " "))});
  add("imported_from", {run.imported_from()});
  const int params_place = place++;
  for (const auto& [name, value] : run.task().params()) {
    double number = 0;
    const bool taken = std::ranges::count(kExportColumns, name) > 0;
    cells[{params_place, taken ? "param_" + name : name}] = {value, absl::SimpleAtod(value, &number)};
  }
  const auto rate = result.metrics().find("throughput");
  const bool has_rate = rate != result.metrics().end();
  add("throughput", has_rate ? Number(rate->second.value()) : GridCell());
  add("throughput_low", has_rate && rate->second.has_low() ? Number(rate->second.low()) : GridCell());
  add("throughput_high", has_rate && rate->second.has_high() ? Number(rate->second.high()) : GridCell());
  add("throughput_better", {has_rate ? rate->second.better() : ""});
  add("unit", {has_rate ? rate->second.unit() : ""});
  add("price_per_hour", result.has_price() ? Number(result.price().usd_per_hour()) : GridCell());
  for (const auto& [name, metric] : result.metrics()) {
    if (name == "throughput") continue;
    std::string remarks = metric.better().empty() ? "" : fmt::format(", {} is better", metric.better());
    if (!metric.projected_for().empty()) remarks += ", projected for " + metric.projected_for();
    cells[{place, fmt::format("{} ({}{})", name, metric.unit().empty() ? "number" : metric.unit(),
                              remarks)}] = Number(metric.value());
  }
  return cells;
}

// Adds the columns `distribution` and `sample`, if any run has a distribution.
void AddSampleRows(const v1::Archive& archive, Grid& grid) {
  constexpr std::size_t kUnitColumn = 5;
  const std::size_t columns = grid[0].size();
  const std::size_t rows = grid.size();
  for (const v1::Archive::Entry& entry : archive.runs()) {
    const auto& stored = entry.steps().distributions();
    for (const auto& [name, distribution] :
         std::map<std::string, v1::Distribution>(stored.begin(), stored.end())) {
      for (const double sample : distribution.samples()) {
        std::vector<GridCell>& row = grid.emplace_back(columns);
        row[0] = {std::to_string(entry.run().id()), true};
        row[kUnitColumn] = {distribution.unit()};
        row.insert(row.end(), {{name}, Number(sample)});
      }
    }
  }
  if (grid.size() > rows) grid[0].insert(grid[0].end(), {{"distribution"}, {"sample"}});
}

std::string CsvField(const GridCell& cell) {
  std::string text = Printable(cell.text, "\n");
  if (!cell.is_number && !text.empty() && std::string_view("=+-@'").find(text[0]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;|\"\n") == std::string::npos && !text.starts_with(' ')) return text;
  return "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
}

std::string MarkdownField(const GridCell& cell) {
  if (double number = 0;
      cell.is_number && absl::SimpleAtod(cell.text, &number) && cell.text.find('.') != std::string::npos) {
    return fmt::format("{:.6g}", number);
  }
  return EscapeMarkdown(cell.text);
}

template <typename Spell>
std::string Line(const std::vector<GridCell>& row, const Spell& spell, std::string_view separator) {
  std::vector<std::string> fields;
  std::ranges::transform(row, std::back_inserter(fields), spell);
  return fmt::to_string(fmt::join(fields, separator));
}

}  // namespace

Grid ResultGrid(const v1::Archive& archive) {
  std::vector<Cells> rows;
  std::set<Cells::key_type> columns;
  for (const v1::Archive::Entry& entry : archive.runs()) {
    for (const v1::Run& point : SplitIntoPoints({entry.run()})) {
      for (const auto& [column, cell] : rows.emplace_back(CellsOf(point))) {
        if (!cell.text.empty()) columns.insert(column);
      }
    }
  }
  Grid grid(rows.size() + 1);
  for (const auto& column : columns) {
    grid[0].push_back({column.second});
    for (std::size_t i = 0; i < rows.size(); ++i) grid[i + 1].push_back(rows[i][column]);
  }
  return grid;
}

Grid StepGrid(const v1::Archive& archive) {
  Grid grid = {{{"run"}, {"step"}, {"warmup"}, {"seconds"}, {"work"}, {"unit"}}};
  for (const v1::Archive::Entry& entry : archive.runs()) {
    const v1::Steps& steps = entry.steps();
    for (int i = 0; i < std::min(steps.seconds_size(), steps.work_size()); ++i) {
      grid.push_back({{std::to_string(entry.run().id()), true},
                      Number(i + 1),
                      {i < steps.warmup() ? "yes" : "no"},
                      Number(steps.seconds(i)),
                      Number(steps.work(i)),
                      {steps.unit()}});
    }
    // Rows and a column of their own, so that sums of `seconds` and `work` leave them out.
    for (const double latency : steps.latencies())
      grid.push_back({{std::to_string(entry.run().id()), true}, {}, {}, {}, {}, {}, Number(latency)});
  }
  if (std::ranges::any_of(grid, [&](const auto& row) { return row.size() > grid[0].size(); }))
    grid[0].push_back({"latency"});
  AddSampleRows(archive, grid);
  for (auto& row : grid) row.resize(grid[0].size());
  return grid;
}

std::string ToCsv(const Grid& grid) {
  std::string text;
  for (const auto& row : grid) text += Line(row, CsvField, ",") + "\n";
  return text;
}

std::string EscapeMarkdown(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"},
                                               {"|", "\\|"},
                                               {"<", "&lt;"},
                                               {"&", "&amp;"},
                                               {"[", "\\["},
                                               {"*", "\\*"},
                                               {"`", "\\`"}});
}

std::string ToMarkdown(const Grid& grid) {
  std::string text;
  for (const auto& row : grid) {
    text += fmt::format("| {} |\n", Line(row, MarkdownField, " | "));
    if (&row == grid.data())
      text += fmt::format("|{}|\n", Line(row, [](const GridCell&) { return "---"; }, "|"));
  }
  return text;
}

}  // namespace regatta
