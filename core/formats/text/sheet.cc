#include "core/formats/text/sheet.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/origin.h"
#include "base/plain_spaces.h"
#include "core/metrics/units.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr std::size_t kRowsAboveAHeader = 50;
constexpr std::size_t kMostColumns = 2 * limits::kMetricsPerRun;

std::string Letters(std::string_view name) { return absl::StrReplaceAll(name, {{"_", ""}}); }

std::string Clean(std::string_view field) { return std::string(Trim(WithPlainSpaces(field))); }

// A Markdown table's rows with tabs between their cells, each on its own line. Absent if the text has no
// table.
std::optional<std::string> MarkdownAsTabs(std::string_view text) {
  static const RE2 kRule(R"((?m)^ *\|? *:?-+:? *(\| *:?-+:? *)+\|? *$)");
  static const RE2 kEmphasis(R"((\*\*|__|`)(.+)(\*\*|__|`)|\*(.+)\*)");
  static const RE2 kEscape(R"(\\([[:punct:]]))");
  if (!RE2::PartialMatch(text, kRule)) return std::nullopt;
  std::string tabs;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = Trim(line);
    if (absl::StrContains(line, '|') && !RE2::FullMatch(line, kRule)) {
      // Escaped backslashes and bars are hidden while the line is split.
      const std::string hidden = absl::StrReplaceAll(line, {{"\\\\", "\x01"}, {"\\|", "\x02"}});
      for (const std::string_view field :
           absl::StrSplit(absl::StripSuffix(absl::StripPrefix(hidden, "|"), "|"), '|')) {
        std::string cell(Trim(field));
        if (std::string strong, slanted; RE2::FullMatch(cell, kEmphasis, nullptr, &strong, nullptr, &slanted))
          cell = strong + slanted;
        RE2::GlobalReplace(&cell, kEscape, R"(\1)");
        tabs += "\"" + absl::StrReplaceAll(cell, {{"\x01", "\\"}, {"\x02", "|"}, {"\"", "\"\""}}) + "\"\t";
      }
      tabs.pop_back();
    }
    tabs += '\n';
  }
  return tabs;
}

Sheet::Column ReadHeading(const std::string& field, std::span<const Sheet::Synonyms> known) {
  static const RE2 kWithNote(R"((.+?)\s*[(\[](.*)[)\]])");
  static const RE2 kGap(R"([\s_-]+)");
  Sheet::Column column{.heading = Clean(field)};
  if (!RE2::FullMatch(column.heading, kWithNote, &column.name, &column.note)) column.name = column.heading;
  // A heading such as `tokens/s` names the throughput by its unit.
  if (column.note.empty() && DescribeUnit(column.name).base.ends_with("/s") &&
      column.name.find(' ') == std::string::npos) {
    column.note = std::exchange(column.name, "throughput");
  }
  absl::AsciiStrToLower(&column.name);
  RE2::GlobalReplace(&column.name, kGap, "_");
  for (const Sheet::Synonyms& names : known) {
    if (std::ranges::count(names, Letters(column.name), Letters) > 0) column.name = names[0];
  }
  return column;
}

}  // namespace

Sheet::Sheet(const TextFile& file, std::span<const Synonyms> required, std::span<const Synonyms> optional,
             std::size_t longest_cell)
    : file_(file), longest_cell_(longest_cell) {
  RequireUtf8(file);
  const std::optional<std::string> markdown = MarkdownAsTabs(file.text);
  const std::string& text = markdown ? *markdown : file.text;
  const std::size_t header = FindHeader(text, required, optional);
  rows_ = SplitRows(text, separator_, header + limits::kRunsPerJob + 2);
  const DelimitedRow headings = rows_[header];
  const std::string place = file.Place(headings.line);
  rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(header) + 1);
  if (rows_.size() > limits::kRunsPerJob)
    throw Invalid("{}: a table may have {} rows", place, limits::kRunsPerJob);
  std::erase_if(rows_, [&](const DelimitedRow& row) {
    return row.fields == headings.fields || (row.fields.size() == 1 && row.fields[0].starts_with('#'));
  });
  if (rows_.empty()) throw Invalid("{}: there is no row beneath this header", place);
  std::set<std::string> seen;
  for (const Column& column : columns_) {
    if (!column.name.empty() &&
        !seen.insert(column.name + (Find("regatta_run") != nullptr ? column.note : "")).second) {
      throw Invalid("{}: two columns are '{}'", place, column.name);
    }
  }
  ChooseDecimalMark();
}

std::size_t Sheet::FindHeader(std::string_view text, std::span<const Synonyms> required,
                              std::span<const Synonyms> optional) {
  std::vector<Synonyms> known(required.begin(), required.end());
  known.insert(known.end(), optional.begin(), optional.end());
  // Without required columns, it is the row with the most known ones.
  std::size_t header = 0;
  std::ptrdiff_t most_known = 0;
  std::vector<Column> best;
  for (const char separator : kSeparators) {
    const std::vector<DelimitedRow> rows = SplitRows(text, separator, kRowsAboveAHeader);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].fields.size() > kMostColumns)
        throw Invalid("{}: a table may have {} columns", file_.Place(rows[i].line), kMostColumns);
      columns_.clear();
      // The headings of an export are exact, so they have no synonyms.
      const bool exported = std::ranges::count(rows[i].fields, "regatta_run") > 0;
      for (const std::string& field : rows[i].fields)
        columns_.push_back(ReadHeading(field, exported ? std::span<const Synonyms>() : known));
      const auto is_present = [&](const Synonyms& names) { return Find(names[0]) != nullptr; };
      const std::ptrdiff_t count = std::ranges::count_if(known, is_present);
      if (count <= most_known || !std::ranges::all_of(required, is_present)) continue;
      separator_ = separator;
      if (!required.empty()) return i;
      header = i;
      most_known = count;
      best = columns_;
    }
  }
  columns_ = best;
  if (most_known > 0) return header;
  if (required.empty())
    throw Invalid("{}: no row is a header with a column such as throughput", file_.Place(1));
  std::vector<std::string_view> names;
  for (const Synonyms& each : required) names.push_back(each[0]);
  throw Invalid("{}: no row is a header with the columns {}", file_.Place(1), fmt::join(names, " and "));
}

// Takes the decimal mark from the numbers that can only be read one way. Without any, a comma-separated file
// is taken to use points.
void Sheet::ChooseDecimalMark() {
  static const RE2 kPointOrThousands(R"([1-9]\d{0,2}\.\d{3})");
  std::set<DecimalMark> shown;
  bool has_commas = false;
  for (const DelimitedRow& row : rows_) {
    for (const std::string& field : row.fields) {
      shown.insert(MarkShownBy(StripDollars(field)));
      points_may_be_thousands_ |= RE2::FullMatch(field, kPointOrThousands);
      has_commas |= absl::StrContains(field, ',');
    }
  }
  shown.erase(DecimalMark::kUnknown);
  points_may_be_thousands_ &= shown.empty();
  if (separator_ == ',' && Find("regatta_run") != nullptr) shown = {DecimalMark::kPoint};
  if (shown.size() == 1) mark_ = *shown.begin();
  if (shown.empty() && (separator_ == ',' || (separator_ != ';' && !has_commas))) mark_ = DecimalMark::kPoint;
}

const Sheet::Column* Sheet::Find(std::string_view name) const {
  const auto column = std::ranges::find(columns_, name, &Column::name);
  return column == columns_.end() ? nullptr : &*column;
}

void Sheet::ForEachRow(const std::function<void()>& read) {
  // An export has command lines, with their quotes.
  const std::size_t longest_cell = Find("regatta_run") != nullptr ? 4 * limits::kCommandBytes : longest_cell_;
  for (const DelimitedRow& row : rows_) {
    row_ = &row;
    At(file_.Place(row.line), [&] {
      for (std::size_t i = 0; i < row.fields.size(); ++i) {
        if (row.fields[i].size() > longest_cell) throw Invalid("a cell may have {} bytes", longest_cell);
        // Programs such as pandas number the rows in a first column without a heading.
        if (i > 0 && !row.fields[i].empty() && (i >= columns_.size() || columns_[i].name.empty())) {
          throw Invalid("'{}' is under no heading; put quotes around a value that holds '{}'", row.fields[i],
                        separator_);
        }
      }
      read();
    });
  }
}

std::string Sheet::Text(const Column* column) const {
  static const RE2 kNothing(R"((?i)#?n/?a|null|nan|-|–|—)");
  if (column == nullptr) return "";
  const auto index = static_cast<std::size_t>(column - columns_.data());
  std::string text = index < row_->fields.size() ? Clean(row_->fields[index]) : "";
  if (RE2::FullMatch(text, kNothing)) text.clear();
  return text;
}

std::optional<double> Sheet::Number(const Column* column) const {
  const std::string text = Text(column);
  if (text.empty()) return std::nullopt;
  return At(column->heading, [&] { return ParseNumber(text, mark_); });
}

std::optional<Amount> Sheet::Measurement(const Column* column) const {
  static const RE2 kWithUnit(
      R"(~?([-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?)([kKMG]\b)?(?: ?(?:±|\+/-) ?[\d.,]+)? ?([\pL%][\pL/ ]*|%)?)");
  const std::string text = Text(column);
  if (text.empty()) return std::nullopt;
  if (const std::optional<double> seconds = ParseClockTime(text)) {
    const bool has_two_parts = std::ranges::count(text, ':') == 1;
    if (has_two_parts && column->note.ends_with("h:mm")) return Amount{*seconds * 60, "s"};
    if (has_two_parts && !column->note.ends_with("m:ss"))
      throw Invalid(
          "{}: '{}' could be minutes and seconds, or hours and minutes; write it like 0:{} or 1m30s",
          column->heading, text, text);
    return Amount{*seconds, "s"};
  }
  std::string number;
  std::string scale;
  std::string unit;
  if (!RE2::FullMatch(text, kWithUnit, &number, &scale, &unit) || (!unit.empty() && !IsUnit(unit)))
    return Amount{Number(column).value_or(0), ""};
  return Amount{At(column->heading, [&] { return ParseNumber(number, mark_); }) * ScaleOf(scale).value_or(1),
                unit};
}

std::optional<double> Sheet::Dollars(const Column* column, const Currency& currency) const {
  static const RE2 kPerHour(R"((?i)(per h(r|our)?)?)");
  const std::string text = Text(column);
  if (text.empty()) return std::nullopt;
  const std::string amount = currency.Strip(text);
  if (!RE2::FullMatch(currency.Strip(column->note), kPerHour) || !PlainNumber(amount, DecimalMark::kPoint)) {
    throw Invalid("{}: '{}' is not a price in {} an hour", column->heading, text, currency.code());
  }
  const double price = At(column->heading, [&] { return ParseNumber(amount, mark_); });
  if (price < 0) throw Invalid("{}: a price cannot be {}", column->heading, text);
  return currency.ToUsd(price);
}

std::string Sheet::Value(const Column* column) const {
  static const RE2 kNeedless(R"(^([-+]?\d+)\.0*$)");
  std::string text = Text(column);
  if (mark_ != DecimalMark::kComma && MarkShownBy(text) == DecimalMark::kComma)
    return text;  // A list, such as 0,1.
  std::string value = At(column->heading, [&] { return PlainNumber(text, mark_); }).value_or(text);
  RE2::Replace(&value, kNeedless, R"(\1)");
  return value;
}

}  // namespace regatta
