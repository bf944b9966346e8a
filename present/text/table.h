#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "present/text/screen.h"

namespace regatta {

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
  std::optional<double> bar;  // Instead of text: a share of the column's width, from 0 to 1.
};

// Aligned columns. A column with nothing in it is left out, so a caller can offer every column that might
// apply.
class Table {
 public:
  enum class Align : std::uint8_t { kLeft, kRight };

  void StartRow() { ++rows_; }
  // Columns appear in the order in which they are first named. A heading is shown up to any `#`.
  void Set(const std::string& heading, Cell cell, Align align = Align::kLeft);
  void SetNumber(const std::string& heading, std::string text) {
    Set(heading, {std::move(text)}, Align::kRight);
  }

  // Bars take the width that the other columns leave, and are dropped where that is too little.
  std::string Render(const Screen& screen, int indent = 0) const;

 private:
  struct Column {
    std::string heading;
    Align align;
    std::vector<Cell> cells;  // The first is the heading's.
  };

  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

// `share` of `width` columns, to an eighth of one, padded with spaces.
std::string Bar(double share, int width);

}  // namespace regatta
