#include "core/formats/tools/llama_bench_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/plain_spaces.h"
#include "base/printable.h"
#include "base/standard/delimited.h"
#include "core/formats/text/numbers.h"

namespace regatta {
namespace {

constexpr std::size_t kMostLlamaTests = 10'000;
constexpr std::size_t kMostLlamaFields = 100;

// CSV, JSON and SQL have longer names for the settings that the Markdown table always shows.
std::string SettingName(const std::string& field) {
  static const std::map<std::string, std::string> kNames = {
      {"model_type", "model"}, {"n_threads", "threads"}, {"n_gpu_layers", "ngl"}, {"backends", "backend"}};
  const auto found = kNames.find(field);
  return found != kNames.end() ? found->second : field;
}

// The table's size and params follow from its model.
bool IsSetting(const std::string& field) {
  static const RE2 kOther(
      "test|t/s|size|params|test_time|n_prompt|n_gen|n_depth|(avg|stddev|samples)_(ns|ts)");
  static const RE2 kName("[a-z][a-z0-9_]{0,40}");
  return RE2::FullMatch(field, kName) && !RE2::FullMatch(field, kOther);
}

// A program never groups thousands, so a comma is a decimal one from a locale or a spreadsheet.
double LlamaNumber(const std::string& text) {
  return ParseNumber(text, text.find('.') == std::string::npos ? DecimalMark::kComma : DecimalMark::kPoint);
}

// `pp512`, `tg128 @ d512` or `pp512+tg128`. Before 2024 there was a space: `pp 512`.
void ReadTestAndRate(const std::string& name, const std::string& rate, LlamaTest& test) {
  static const RE2 kName(R"((?i)(?:pp ?(\d{1,9}))?\+?(?:tg ?(\d{1,9}))?(?: *@ *d(\d{1,9}))?)");
  // The ± comes in several encodings.
  static const RE2 kRate(R"(\**([\d.,]+)(?:[^\d.,]+([\d.,]+))?\**)", RE2::Latin1);
  std::array<std::string, 5> parts;
  auto& [prompt, generated, depth, mean, deviation] = parts;
  if (!RE2::FullMatch(name, kName, &prompt, &generated, &depth))
    throw Invalid("'{:.40}' is not a test such as pp512 or tg128", Printable(name));
  if (!RE2::FullMatch(rate, kRate, &mean, &deviation))
    throw Invalid("'{:.40}' is not a rate such as 85.20 ± 0.31", Printable(rate));
  test.prompt = std::stoll("0" + prompt);
  test.generated = std::stoll("0" + generated);
  test.depth = std::stoll("0" + depth);
  test.rate = LlamaNumber(mean);
  test.deviation = deviation.empty() ? 0 : LlamaNumber(deviation);
}

// SQL's two lists are rows too.
std::vector<std::string> CellsOf(std::string_view line, char separator) {
  static const RE2 kSql(R"((?i)\s*INSERT INTO \w+ \((.*)\) VALUES .*)");
  static const RE2 kValues(R"((?i).*\) VALUES \((.*)\);\s*)");
  std::string cells(Trim(line));
  if (separator == '\'' || separator == '(') {
    if (!RE2::FullMatch(line, separator == '(' ? kSql : kValues, &cells)) return {};
    cells = absl::StrReplaceAll(cells, {{", '", ",\""}, {"'", "\""}});
    separator = ',';
  }
  if (cells.starts_with('|')) cells.erase(0, 1);
  const std::vector<DelimitedRow> rows = SplitRows(cells + "\n", separator, 1);
  return rows.empty() ? std::vector<std::string>() : rows[0].fields;
}

}  // namespace

void LlamaBenchReader::Read(std::string_view typed) {
  const std::string line = WithPlainSpaces(typed);
  static const RE2 kJson(R"(^\s*(?:[\[\],{}]|"\w+"\s*:))", RE2::Latin1);
  if (RE2::PartialMatch(line, kJson)) {
    ReadJsonFields(line);
    return;
  }
  static const RE2 kHeader(R"((?i)\bavg_ts\b|\bt/s\b)", RE2::Latin1);
  if (RE2::PartialMatch(line, kHeader)) {
    for (const char separator : {'(', '|', '\t', ';', ','}) {
      std::vector<std::string> cells = CellsOf(line, separator);
      for (std::string& cell : cells) absl::AsciiStrToLower(&cell);
      const auto has = [&](const char* name) { return std::ranges::count(cells, name) > 0; };
      if (!(has("avg_ts") && has("n_gen")) && !(has("t/s") && has("test"))) continue;
      if (cells.size() > kMostLlamaFields)
        throw Invalid("the table has more than {} columns", kMostLlamaFields);
      headings_ = std::move(cells);
      separator_ = separator == '(' ? '\'' : separator;
      if (separator != '(') return;
      break;
    }
  }
  if (!headings_.empty()) ReadRow(line);
}

// The fields are found however the JSON is broken into lines.
void LlamaBenchReader::ReadJsonFields(std::string_view line) {
  static const RE2 kField(R"re("(\w+)"\s*:\s*(?:"((?:[^"\\]|\\.)*)"|([\w.+-]+))|([{}]))re", RE2::Latin1);
  constexpr std::size_t kDeepest = 16;
  std::array<std::string, 4> parts;
  for (auto& [name, text, number, brace] = parts;
       RE2::FindAndConsume(&line, kField, &name, &text, &number, &brace);) {
    if (brace == "{") open_objects_.emplace_back();
    if (open_objects_.size() > kDeepest) throw Invalid("the JSON is nested more than {} deep", kDeepest);
    if (open_objects_.empty()) continue;
    LlamaTest::Settings& fields = open_objects_.back();
    if (brace.empty() && fields.size() < kMostLlamaFields) fields[name] = text + number;
    if (brace != "}") continue;
    const LlamaTest::Settings whole = std::move(fields);
    open_objects_.pop_back();
    if (whole.contains("avg_ts")) Add(whole);
  }
}

void LlamaBenchReader::ReadRow(std::string_view line) {
  static const RE2 kRule(R"((?i)[\s|:-]*|\W*(total|sum|average|mean)\W.*)");  // Or a spreadsheet's last row.
  const std::vector<std::string> cells = CellsOf(line, separator_);
  // A log's other lines have far fewer cells, and an interrupted table's last row has no end.
  if (2 * cells.size() <= headings_.size() || RE2::FullMatch(line, kRule)) return;
  if (cells.size() != headings_.size())
    throw Invalid("this row has {} cells, and its header has {}", cells.size(), headings_.size());
  LlamaTest::Settings fields;
  for (std::size_t i = 0; i < cells.size(); ++i) fields[headings_[i]] = cells[i];
  Add(fields);
}

void LlamaBenchReader::Add(const LlamaTest::Settings& fields) {
  const auto field = [&](const char* name) { return fields.contains(name) ? fields.at(name) : "0"; };
  LlamaTest test;
  if (fields.contains("t/s")) {
    ReadTestAndRate(field("test"), field("t/s"), test);
  } else {
    const auto tokens = [&](const char* name) {
      return static_cast<std::int64_t>(std::clamp(LlamaNumber(field(name)), 0.0, 1e9));
    };
    test = {.prompt = tokens("n_prompt"), .generated = tokens("n_gen"), .depth = tokens("n_depth")};
    test.rate = LlamaNumber(field("avg_ts"));
    test.deviation = LlamaNumber(field("stddev_ts"));
  }
  if (test.rate <= 0 || test.prompt + test.generated == 0) throw Invalid("a test has no tokens or no rate");
  for (const auto& [name, value] : fields) {
    // The Markdown table leaves the default number of layers out on a CPU.
    if (IsSetting(name) && !value.empty() && (name != "n_gpu_layers" || value != "-1"))
      test.settings[SettingName(name)] = Printable(value.substr(0, 200));
  }
  if (tests_.size() == kMostLlamaTests) throw Invalid("there are more than {} tests", kMostLlamaTests);
  tests_.push_back(std::move(test));
}

}  // namespace regatta
