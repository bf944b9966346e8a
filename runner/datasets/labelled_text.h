#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace regatta::runner {

struct LabelledText {
  std::string text;
  std::string label;  // In lower case, and a whole number in its plainest spelling.
  int line = 0;
};

// Rows of a text and a label, separated by tabs, commas or semicolons, and quoted as spreadsheets do it. A
// header that names both columns, such as `sentence` and `label`, allows other columns beside them and a
// title above.
std::vector<LabelledText> ReadLabelledText(const std::filesystem::path& file);

struct TextData {
  std::vector<LabelledText> training;
  std::vector<LabelledText> validation;
  std::map<std::string, std::int64_t> classes;
  std::string identity;
  std::vector<std::string> assumptions;  // What had to be guessed, for the user.
};

// A folder with `train` and `dev` files. Labels that are all among `known`, or all numbers below its size,
// keep the meaning that a checkpoint gave them. Others are numbered in order.
TextData OpenTextFolder(const std::filesystem::path& given, const std::vector<std::string>& known);

}  // namespace regatta::runner
