#include "present/text/table.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace regatta {
namespace {

constexpr int kGap = 2;
constexpr int kNarrowestBar = 6;
constexpr int kWidestBar = 24;

bool HasBar(const Cell& cell) { return cell.bar.has_value(); }

// Zero for a column of nothing but its heading.
int TextWidth(const std::vector<Cell>& cells) {
  if (std::all_of(cells.begin() + 1, cells.end(), [](const Cell& cell) { return cell.text.empty(); }))
    return 0;
  int width = 0;
  for (const Cell& cell : cells) width = std::max(width, DisplayWidth(cell.text));
  return width;
}

}  // namespace

void Table::Set(const std::string& heading, Cell cell, Align align) {
  auto column = std::ranges::find(columns_, heading, &Column::heading);
  if (column == columns_.end()) {
    column = columns_.insert(
        column, {heading, align, {{Printable(heading.substr(0, heading.find('#'))), Tone::kFaint}}});
  }
  cell.text = Printable(cell.text);
  column->cells.resize(rows_ + 1);
  column->cells.back() = std::move(cell);
}

std::string Table::Render(const Screen& screen, int indent) const {
  std::vector<int> widths;
  int spare = screen.columns - indent;
  for (const Column& column : columns_) {
    widths.push_back(TextWidth(column.cells));
    if (widths.back() > 0) spare -= widths.back() + kGap;
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (spare >= kNarrowestBar && std::ranges::any_of(columns_[i].cells, HasBar))
      widths[i] = std::min(spare, kWidestBar);
  }

  std::string text;
  for (std::size_t row = 0; row <= rows_; ++row) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (widths[i] == 0) continue;
      const Cell cell = row < columns_[i].cells.size() ? columns_[i].cells[row] : Cell();
      const std::string content = cell.bar ? Bar(*cell.bar, widths[i]) : cell.text;
      const std::string padding(widths[i] - DisplayWidth(content), ' ');
      const std::string painted = screen.Paint(content, cell.tone);
      line += columns_[i].align == Align::kRight ? padding + painted : painted + padding;
      line.append(kGap, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty()) text += line + "\n";
  }
  return text;
}

std::string Bar(double share, int width) {
  constexpr std::array kEighths = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const auto eighths = static_cast<int>(std::lround((share > 0 ? std::min(share, 1.0) : 0) * width * 8));
  std::string bar;
  for (int i = 0; i < width; ++i) bar += kEighths.at(std::clamp(eighths - (8 * i), 0, 8));
  return bar;
}

}  // namespace regatta
