#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// What spreadsheets put between fields.
inline constexpr std::string_view kSeparators = "\t,;|";

struct DelimitedRow {
  std::vector<std::string> fields;  // Trimmed, and without empty ones at the end.
  int line = 0;
};

// Reads the first rows of CSV or TSV whose lines end in \n, without those that are empty.
std::vector<DelimitedRow> SplitRows(std::string_view text, char separator, std::size_t limit = SIZE_MAX);

// Without the spaces, tabs and newlines at its ends.
std::string_view Trim(std::string_view text);

}  // namespace regatta
