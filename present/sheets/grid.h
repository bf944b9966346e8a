#pragma once

#include <string>
#include <vector>

#include "regatta/v1/archive.pb.h"

namespace regatta {

// A table to export. Its first row holds the headings.
struct GridCell {
  std::string text;
  bool is_number = false;
};
using Grid = std::vector<std::vector<GridCell>>;

// A row for each run, which `regatta import` reads back. A metric's heading has its unit in brackets.
Grid ResultGrid(const v1::Archive& archive);

// A row for each step, for each latency that was timed apart, and for each sample of a distribution.
Grid StepGrid(const v1::Archive& archive);

// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string ToCsv(const Grid& grid);

std::string ToMarkdown(const Grid& grid);

// One line of text, which Markdown shows as it is.
std::string EscapeMarkdown(std::string_view text);

}  // namespace regatta
