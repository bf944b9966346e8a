#include "runner/datasets/labelled_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/standard/delimited.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;
using Row = DelimitedRow;

bool IsNumber(std::string_view label) {
  if (label.starts_with('-')) label.remove_prefix(1);
  return !label.empty() && label.size() < 10 &&
         label.find_first_not_of("0123456789") == std::string_view::npos;
}

// Spreadsheets and NumPy write 1 as 1.0, 1,0 or 1e+00.
std::string PlainLabel(const std::string& field) {
  std::string spelling = field;
  std::ranges::replace(spelling, ',', '.');
  char* end = nullptr;
  const double number = std::strtod(spelling.c_str(), &end);
  const bool whole = *end == '\0' && std::abs(number) < 1e9 && number == std::floor(number);
  return whole ? std::to_string(std::lround(number)) : Lower(field);
}

struct Layout {
  char separator = '\t';
  std::size_t first_row = 0;
  std::size_t columns = 2;
  std::size_t text = 0;
  std::size_t label = 1;
};

std::optional<std::size_t> FindColumn(const Row& row, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(row.fields, name, Lower);
    if (found != row.fields.end()) return found - row.fields.begin();
  }
  return std::nullopt;
}

// For rows without a header. Labels are numbers, or else repeat more than texts do, or else have fewer words.
bool IsLabelFirst(const std::vector<Row>& rows) {
  std::array<std::set<std::string>, 2> distinct;
  std::array<std::size_t, 2> spaces{};
  std::array<bool, 2> numeric = {true, true};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < 2 && row.fields.size() == 2; ++i) {
      distinct.at(i).insert(Lower(row.fields[i]));
      spaces.at(i) += std::ranges::count(row.fields[i], ' ');
      numeric.at(i) &= IsNumber(PlainLabel(row.fields[i]));
    }
  }
  if (numeric[0] || numeric[1]) return numeric[0];
  return std::pair(distinct[0].size(), spaces[0]) < std::pair(distinct[1].size(), spaces[1]);
}

Layout FindLayout(std::string_view text) {
  constexpr std::size_t kRowsExamined = 50;
  Layout best;
  std::ptrdiff_t most_pairs = 0;
  for (const char separator : kSeparators) {
    const std::vector<Row> rows = SplitRows(text, separator, kRowsExamined);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto text_column =
          FindColumn(rows[i], {"text", "sentence", "review", "content", "comment", "message"});
      const auto label_column =
          FindColumn(rows[i], {"label", "labels", "sentiment", "class", "target", "category"});
      if (text_column && label_column)
        return {separator, i + 1, rows[i].fields.size(), *text_column, *label_column};
    }
    const auto pairs = std::ranges::count_if(rows, [](const Row& row) { return row.fields.size() == 2; });
    if (pairs <= most_pairs) continue;
    most_pairs = pairs;
    const bool label_first = IsLabelFirst(rows);
    best = {.separator = separator, .text = label_first ? 1U : 0U, .label = label_first ? 0U : 1U};
  }
  return best;
}

fs::path FindSplit(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const fs::path& file : ListFolder(folder)) {
      const std::string found = Lower(file.filename().string());
      if (found == name || found == name + ".tsv" || found == name + ".csv" || found == name + ".txt")
        return file;
    }
  }
  throw Failure(kBadInput, folder.string(), " has no ", names[0], ".tsv or ", names[0], ".csv");
}

std::map<std::string, std::int64_t> NumberClasses(const std::vector<LabelledText>& rows,
                                                  const std::vector<std::string>& known) {
  std::set<std::string> labels;
  for (const LabelledText& row : rows) labels.insert(row.label);
  std::map<std::string, std::int64_t> by_name;
  std::map<std::string, std::int64_t> by_number;
  for (std::int64_t i = 0; i < std::ssize(known); ++i)
    by_name[Lower(known[i])] = by_number[std::to_string(i)] = i;
  for (const auto& classes : {by_name, by_number}) {
    if (std::ranges::all_of(labels, [&](const std::string& label) { return classes.contains(label); }))
      return classes;
  }
  std::map<std::string, std::int64_t> classes;
  for (const std::string& label : labels) classes.emplace(label, classes.size());
  return classes;
}

}  // namespace

std::vector<LabelledText> ReadLabelledText(const fs::path& file) {
  const std::string text = ReadText(file);
  const Layout layout = FindLayout(text);
  const std::vector<Row> rows = SplitRows(text, layout.separator);
  const auto fault = [&](int line, const auto&... what) {
    return Failure(kBadInput, file.string(), ":", line, ": ", what...);
  };
  std::vector<LabelledText> labelled;
  for (std::size_t i = layout.first_row; i < rows.size(); ++i) {
    const auto& [fields, line] = rows[i];
    if (fields.size() > layout.columns)
      throw fault(line, "it has ", fields.size(), " fields, not ", layout.columns,
                  "; quote a text that holds the separator");
    if (fields.size() <= std::max(layout.text, layout.label) || fields[layout.label].empty() ||
        fields[layout.text].empty()) {
      throw fault(line, "expected a text and a label");
    }
    labelled.push_back({fields[layout.text], PlainLabel(fields[layout.label]), line});
  }
  if (labelled.empty()) throw Failure(kBadInput, file.string(), " has no rows");
  if (const LabelledText& last = labelled.back(); Lower(last.text) == "total") {
    throw fault(last.line, "this looks like a spreadsheet's total; delete the row");
  }
  const auto is_number = [](const LabelledText& row) { return IsNumber(row.label); };
  const auto odd = std::ranges::find_if_not(labelled, is_number);
  if (odd != labelled.end() && 2 * std::ranges::count_if(labelled, is_number) >= std::ssize(labelled)) {
    throw fault(
        odd->line, "the label '", odd->label.substr(0, 40),
        "' is not a whole number, as the others are; a header must name the columns `text` and `label`");
  }
  return labelled;
}

TextData OpenTextFolder(const fs::path& given, const std::vector<std::string>& known) {
  const fs::path folder = Unwrap(given);
  const fs::path training_file = FindSplit(folder, {"train", "training"});
  const fs::path validation_file = FindSplit(folder, {"dev", "validation", "valid", "val", "eval", "test"});
  TextData data{.training = ReadLabelledText(training_file), .validation = ReadLabelledText(validation_file)};
  if (SplitOf(validation_file) == DataSplit::kTest)
    data.assumptions.push_back(
        Text("There is no dev file, so ", validation_file.filename().string(), " was used."));
  if (const Layout layout = FindLayout(ReadText(training_file));
      layout.first_row == 0 && !IsNumber(data.training[0].label)) {
    data.assumptions.push_back(Text(training_file.filename().string(), " has no header, so its ",
                                    layout.label == 0 ? "first" : "second",
                                    " column was taken for the label."));
  }
  data.classes = NumberClasses(data.training, known);
  if (data.classes.size() < 2) throw Failure(kBadInput, training_file.string(), " has only one label");
  for (const LabelledText& row : data.validation) {
    if (!data.classes.contains(row.label)) {
      throw Failure(kBadInput, validation_file.string(), ":", row.line, ": the label '",
                    row.label.substr(0, 40), "' is not in the training data");
    }
  }
  std::string content;
  for (const auto* split : {&data.training, &data.validation}) {
    for (const LabelledText& row : *split) content += Text(row.text, "\t", row.label, "\n");
  }
  data.identity = Text(data.training.size(), " training and ", data.validation.size(),
                       " validation texts in ", data.classes.size(), " classes (", Fingerprint(content), ")");
  return data;
}

}  // namespace regatta::runner
