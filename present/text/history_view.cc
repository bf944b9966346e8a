#include "present/text/history_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "base/printable.h"
#include "core/metrics/quantity.h"
#include "core/types/annotations.h"
#include "core/types/params.h"
#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
namespace {

using HistoryEntry = v1::MetricHistory::Entry;
using HistoryEntries = std::span<const HistoryEntry* const>;

constexpr int kChartRows = 8;
constexpr int kEntriesListed = 10;

std::string ShortCommit(const HistoryEntry& entry) { return Lookup(entry.tags(), kCommitTag).substr(0, 10); }

// The range of a chart. It covers at least 5% of the values, so that tiny differences do not look large.
std::pair<double, double> ChartRange(HistoryEntries entries) {
  const auto [lowest, highest] = std::ranges::minmax(entries, {}, &HistoryEntry::value);
  const double middle = (lowest->value() + highest->value()) / 2;
  const double half = std::max({highest->value() - middle, 0.025 * std::abs(middle), 1e-300});
  return {middle - half, middle + half};
}

std::string RenderChart(HistoryEntries entries, const std::string& unit, bool by_commit,
                        const Screen& screen) {
  const auto [low, high] = ChartRange(entries);
  const std::string top = FormatQuantity(high, unit);
  const std::string bottom = FormatQuantity(low, unit);
  const int margin = std::max(DisplayWidth(Printable(top)), DisplayWidth(Printable(bottom))) + 2;
  const auto room =
      static_cast<std::size_t>(std::max((screen.is_terminal() ? screen.columns : 100) - margin - 4, 10));
  entries = entries.last(std::min(entries.size(), room));
  const std::size_t step = std::clamp<std::size_t>(room / entries.size(), 1, 4);

  std::string text;
  for (int row = kChartRows - 1; row >= 0; --row) {
    std::string label = row == 0 ? bottom : "";
    if (row == kChartRows - 1) label = top;
    text += screen.Paint(fmt::format("{:>{}} {}", Printable(label), margin, label.empty() ? "│" : "┤"),
                         Tone::kFaint);
    std::string gap;
    for (const HistoryEntry* entry : entries) {
      gap.append(step - 1, ' ');
      if (std::lround((entry->value() - low) / (high - low) * (kChartRows - 1)) != row) {
        gap += ' ';
      } else {
        text += std::exchange(gap, "") + (entry->findings().empty() ? screen.Paint("●", Tone::kAccent)
                                                                    : screen.Paint("▼", Tone::kBad));
      }
    }
    text += "\n";
  }
  std::string axis;
  for (std::size_t i = 0; i < entries.size() * step; ++i) axis += "─";
  const auto label = [&](const HistoryEntry* entry) {
    return Printable(by_commit ? ShortCommit(*entry) : FormatTime(entry->time()).substr(0, 16));
  };
  const int width = static_cast<int>(entries.size() * step) - DisplayWidth(label(entries.front()));
  text += screen.Paint(fmt::format("{:{}} └{}", "", margin, axis), Tone::kFaint) + "\n";
  return text +
         screen.Paint(fmt::format("{:{}}  {}{:>{}}", "", margin, label(entries.front()),
                                  " … " + label(entries.back()), std::max(width, 1)),
                      Tone::kFaint) +
         "\n";
}

std::string RemarksOn(const HistoryEntry& entry, const HistoryEntry* previous) {
  std::vector<std::string> remarks;
  for (const std::int64_t finding : entry.findings()) remarks.push_back(fmt::format("▼ finding {}", finding));
  if (previous != nullptr && previous->timing() != entry.timing()) remarks.emplace_back("timed in a new way");
  if (Lookup(entry.tags(), kDirtyTag) == "true") remarks.emplace_back("dirty");
  remarks.insert(remarks.end(), entry.flags().begin(), entry.flags().end());
  return fmt::to_string(fmt::join(remarks, ", "));
}

std::string RenderEntries(HistoryEntries entries, const std::string& unit, const Screen& screen) {
  Table table;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const HistoryEntry& entry = *entries[i];
    const HistoryEntry* previous = i > 0 ? entries[i - 1] : nullptr;
    const bool is_retimed = previous != nullptr && previous->timing() != entry.timing();
    if (i + kEntriesListed < entries.size() && entry.findings().empty() && !is_retimed) continue;
    table.StartRow();
    table.SetNumber("job", std::to_string(entry.job_id()));
    table.Set("name", {entry.job_name()});
    table.Set("submitted", {FormatTime(entry.time())});
    table.Set("branch", {Shorten(Lookup(entry.tags(), kBranchTag), 30)});
    table.Set("commit", {Printable(ShortCommit(entry))});
    table.SetNumber("value", FormatQuantity(entry.value(), unit));
    const bool compares = previous != nullptr && previous->value() > 0 && !is_retimed;
    table.SetNumber("change",
                    compares ? fmt::format("{:+.1f}%", 100 * ((entry.value() / previous->value()) - 1)) : "");
    table.Set("#remarks",
              {RemarksOn(entry, previous), entry.findings().empty() ? Tone::kWarning : Tone::kBad});
  }
  return table.Render(screen, 2);
}

}  // namespace

std::string DescribePoint(const v1::MeasuredPoint& point) {
  return fmt::format("{}{}{} on {}{}{}", point.workload(), point.params().empty() ? "" : " ",
                     FormatParams(point.params()), point.machine().empty() ? "no machine" : point.machine(),
                     point.device().empty() ? "" : " ", point.device());
}

std::string RenderHistory(const v1::MetricHistory& history, bool by_commit, const Screen& screen) {
  std::vector<const HistoryEntry*> entries;
  for (const HistoryEntry& entry : history.entries()) entries.push_back(&entry);
  const std::string direction =
      history.better() == "neither" ? "" : fmt::format(", {} is better", history.better());
  return fmt::format("{}\n{}\n{}{}", screen.Paint(DescribePoint(history.point()), Tone::kStrong),
                     screen.Paint(fmt::format("  {} over {}{}", history.metric(),
                                              Count(entries.size(), by_commit ? "commit" : "job"), direction),
                                  Tone::kFaint),
                     entries.size() > 1 ? RenderChart(entries, history.unit(), by_commit, screen) + "\n" : "",
                     RenderEntries(entries, history.unit(), screen));
}

}  // namespace regatta
