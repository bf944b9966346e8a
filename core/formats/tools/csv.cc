#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "core/formats/common/export_columns.h"
#include "core/formats/common/format.h"
#include "core/formats/text/sheet.h"
#include "core/metrics/better.h"
#include "core/metrics/definitions.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

// The columns of a study's table that become a metric as they are.
struct Measure {
  std::string_view column;
  const char* metric;
  const char* unit;
};

constexpr auto kMeasures = std::to_array<Measure>({{"epoch_seconds", "epoch_time", "s"},
                                                   {"total_seconds", "total_time", "s"},
                                                   {"watts", "power", "W"},
                                                   {"epochs_to_target", "epochs_to_target", "count"}});

// The columns that a study's table may have, each with the other headings that people give it.
const std::vector<Sheet::Synonyms>& StudyColumns() {
  static const std::vector<Sheet::Synonyms> kColumns = {
      {"machine"},
      {"workload"},
      {"device"},
      {"throughput"},
      {"unit"},
      {"price_per_hour"},
      {"epoch_seconds", "epoch_time", "time_per_epoch", "seconds_per_epoch"},
      {"total_seconds", "total_time", "training_time"},
      {"watts", "power"},
      {"epochs_to_target"},
      {"samples_per_epoch"}};
  return kColumns;
}

// What a table says instead of a measurement. Empty if the text is none of those words.
std::string_view FailureIn(const std::string& cell) {
  static const RE2 kOutOfMemory("(?i)(cuda )?(oom|out[ _-]of[ _-]memory)");
  static const RE2 kError("(?i)fail(ed|ure)?|error|crash(ed)?|dnf");
  static const RE2 kTimeout("(?i)time(d)? ?out");
  if (RE2::FullMatch(cell, kOutOfMemory)) return reason::kOutOfMemory;
  if (RE2::FullMatch(cell, kTimeout)) return reason::kTimeout;
  return RE2::FullMatch(cell, kError) ? reason::kError : std::string_view();
}

void AssumeUnit(const Sheet::Column& column, std::string_view unit, v1::Result& result) {
  AddAssumption(result,
                fmt::format("'{}' was taken to be in {}. Give another unit in brackets after the heading.",
                            column.heading, unit));
}

// Reads the current row of a study's table, or of Regatta's own export, which has a column `regatta_run`.
class RowReader {
 public:
  RowReader(const Sheet& sheet, const ImportNames& names)
      : sheet_(sheet), names_(names), exported_(sheet.Find("regatta_run") != nullptr) {}

  void Read(v1::Archive& archive) const {
    const std::string machine = names_.machine.empty() ? Text(sheet_.Find("machine")) : names_.machine;
    const std::string workload =
        names_.workload.empty() ? absl::AsciiStrToLower(Text(sheet_.Find("workload"))) : names_.workload;
    if (workload.empty() || (machine.empty() && !exported_))
      throw Invalid("a row needs a machine and a workload");
    static const RE2 kSummary("(?i)average|avg|mean|median|geomean|total|sum");
    if (!exported_ && RE2::FullMatch(Text(sheet_.Find("machine")), kSummary))
      throw Invalid("'{}' looks like a summary of other rows, and not a machine; delete the row",
                    Text(sheet_.Find("machine")));
    v1::Run& run = AddRun(archive, machine, workload);
    run.mutable_task()->set_device(absl::AsciiStrToLower(Text(sheet_.Find("device"))));
    for (const Sheet::Column& column : sheet_.columns()) {
      if (!IsParameter(column) || sheet_.Text(&column).empty()) continue;
      const std::string name(exported_ ? absl::StripPrefix(column.name, "param_") : column.name);
      (*run.mutable_task()->mutable_params())[name] = Unguard(sheet_.Value(&column));
    }
    if (exported_ ? !ReadState(run) : ReadFailure(run)) return;

    v1::Result& result = *run.mutable_result();
    ReadThroughput(result);
    exported_ ? ReadExportedMetrics(result) : ReadMeasures(result);
    if (result.metrics().empty())
      throw Invalid("the row has no throughput, epoch_seconds, total_seconds or other measurement");
    if (const std::optional<double> dollars = sheet_.Dollars(sheet_.Find("price_per_hour"))) {
      result.mutable_price()->set_subject(machine);
      result.mutable_price()->set_usd_per_hour(*dollars);
      result.mutable_price()->set_source("imported with the result");
    }
  }

 private:
  // An export puts an apostrophe before what a spreadsheet would take for a formula.
  std::string Unguard(const std::string& text) const {
    return exported_ && text.starts_with('\'') ? text.substr(1) : text;
  }
  std::string Text(const Sheet::Column* column) const { return Unguard(sheet_.Text(column)); }

  bool IsParameter(const Sheet::Column& column) const {
    if (column.name.empty()) return false;
    return exported_ ? column.note.empty() && std::ranges::count(kExportColumns, column.name) == 0
                     : !IsStudyColumn(column) && !IsOtherMeasurement(column);
  }

  static bool IsStudyColumn(const Sheet::Column& column) {
    return std::ranges::any_of(StudyColumns(),
                               [&](const Sheet::Synonyms& names) { return names[0] == column.name; });
  }

  // A column in seconds, in watts or in a rate is a result. One in bytes may as well be a setting.
  static bool IsOtherMeasurement(const Sheet::Column& column) {
    const UnitInfo unit = DescribeUnit(column.note);
    const MetricDefinition* definition = FindDefinition(column.name);
    // In a table, `precision` is a type of number.
    const bool is_defined =
        definition != nullptr && definition->better != Better::kNeither && column.name != "precision";
    const bool has_unit = unit.better && unit.base != "bytes" && !absl::StrContains(column.name, "limit");
    return !IsStudyColumn(column) && (is_defined || has_unit);
  }

  // Returns whether a cell says that the run failed.
  bool ReadFailure(v1::Run& run) const {
    for (const Sheet::Column& column : sheet_.columns()) {
      const bool measures = column.name == "throughput" || IsOtherMeasurement(column) ||
                            std::ranges::count(kMeasures, column.name, &Measure::column) > 0;
      const std::string_view why = measures ? FailureIn(sheet_.Text(&column)) : "";
      if (why.empty()) continue;
      run.set_state(v1::RUN_STATE_FAILED);
      run.set_reason(why);
      run.set_message(fmt::format("the table says '{}'", sheet_.Text(&column)));
      return true;
    }
    return false;
  }

  // With its cell's unit, or else its heading's.
  std::optional<Amount> PositiveAmount(const Sheet::Column* column) const {
    std::optional<Amount> amount = sheet_.Measurement(column);
    if (amount && amount->value <= 0)
      throw Invalid("{} cannot be {}; leave what was not measured empty", column->name, amount->value);
    if (amount && amount->unit.empty()) amount->unit = column->note;
    return amount;
  }

  void ReadMeasure(const Measure& measure, v1::Result& result) const {
    const Sheet::Column* column = sheet_.Find(measure.column);
    const std::optional<Amount> amount = PositiveAmount(column);
    if (!amount) return;
    const bool names_unit = absl::StrContainsIgnoreCase(column->heading, "second") ||
                            absl::StrContainsIgnoreCase(column->heading, "watt") ||
                            measure.unit == std::string_view("count");
    std::optional<double> factor = ConversionFactor(absl::StripSuffix(amount->unit, "/epoch"), measure.unit);
    if (!factor && (amount->unit.empty() || (names_unit && !IsUnit(amount->unit)))) {
      factor = 1;
      if (!names_unit) AssumeUnit(*column, measure.unit, result);
    }
    if (!factor)
      throw Invalid("{}: '{}' cannot be converted to {}", column->heading, amount->unit, measure.unit);
    SetValue(result, measure.metric, amount->value * *factor, measure.unit);
  }

  std::optional<double> Positive(std::string_view name) const {
    const std::optional<double> number = sheet_.Number(sheet_.Find(name));
    if (number && *number <= 0)
      throw Invalid("{} cannot be {}; leave what was not measured empty", name, *number);
    return number;
  }

  void ReadThroughput(v1::Result& result) const {
    const Sheet::Column* column = sheet_.Find("throughput");
    const std::optional<Amount> typed = exported_ ? std::nullopt : PositiveAmount(column);
    const std::string unit = Text(sheet_.Find("unit"));
    if (typed) {
      const Amount rate =
          AsThroughput({typed->value, unit.empty() || typed->unit != column->note ? typed->unit : unit});
      SetValue(result, "throughput", rate.value, rate.unit);
    }
    const std::optional<double> exported = exported_ ? sheet_.Number(column) : std::nullopt;
    if (!exported) return;
    SetValue(result, "throughput", *exported, unit);
    v1::Metric& throughput = result.mutable_metrics()->at("throughput");
    if (const std::string better = Text(sheet_.Find("throughput_better")); !better.empty())
      throughput.set_better(ToText(ParseBetter("throughput", better)));
    if (const auto low = sheet_.Number(sheet_.Find("throughput_low"))) throughput.set_low(*low);
    if (const auto high = sheet_.Number(sheet_.Find("throughput_high"))) throughput.set_high(*high);
  }

  static void ReadOtherMeasurement(const Sheet::Column& column, Amount amount, v1::Result& result) {
    if (amount.unit.empty()) amount.unit = column.note;
    if (const MetricDefinition* definition = FindDefinition(column.name); definition && amount.unit.empty()) {
      amount.unit = definition->unit == "fraction" && amount.value > 1 ? "%" : definition->unit;
      if (!amount.unit.empty() && amount.unit != "fraction") AssumeUnit(column, amount.unit, result);
    }
    for (const char* base : {"s", "fraction"}) {
      if (const std::optional<double> factor = ConversionFactor(amount.unit, base))
        amount = {amount.value * *factor, base};
    }
    SetValue(result, column.name, amount.value, amount.unit);
  }

  void ReadMeasures(v1::Result& result) const {
    for (const Measure& measure : kMeasures) ReadMeasure(measure, result);
    if (sheet_.points_may_be_thousands())
      AddAssumption(result,
                    "The point in a number such as 1.180 was taken for a decimal point, and not for a "
                    "thousands separator.");
    for (const Sheet::Column& column : sheet_.columns()) {
      if (const std::optional<Amount> amount =
              IsOtherMeasurement(column) ? sheet_.Measurement(&column) : std::nullopt) {
        ReadOtherMeasurement(column, *amount, result);
      } else if (IsParameter(column) && !column.note.empty()) {
        AddAssumption(result,
                      fmt::format("'{}' was taken for a parameter, and not for a result.", column.heading));
      }
    }
    const std::optional<double> samples = Positive("samples_per_epoch");
    std::optional<double> rate = ValueOf(result.metrics(), "throughput");
    // A rate may be for each minute or hour.
    if (const std::string unit = rate ? result.metrics().at("throughput").unit() : "";
        rate && unit.find('/') != std::string::npos)
      *rate /= ConversionFactor(unit.substr(unit.rfind('/') + 1), "s").value_or(1);
    if (samples && rate && !result.metrics().contains("epoch_time"))
      SetValue(result, "epoch_time", *samples / *rate, "s");
    const std::optional<double> epoch = ValueOf(result.metrics(), "epoch_time");
    if (samples && epoch && !rate) SetValue(result, "throughput", *samples / *epoch, "samples/s");
    if (const auto epochs = ValueOf(result.metrics(), "epochs_to_target"); epochs && epoch) {
      SetValue(result, "time_to_target", *epochs * *epoch, "s");
    }
  }

  // Returns whether the run succeeded.
  bool ReadState(v1::Run& run) const {
    v1::RunState state{};
    const std::string typed = Text(sheet_.Find("state"));
    if (!v1::RunState_Parse("RUN_STATE_" + absl::AsciiStrToUpper(typed), &state))
      throw Invalid("'{}' is not a run's state", typed);
    run.set_state(state);
    if (std::int64_t id = 0; absl::SimpleAtoi(Text(sheet_.Find("regatta_run")), &id)) run.set_id(id);
    run.set_reason(Text(sheet_.Find("reason")));
    run.set_imported_from(Text(sheet_.Find("imported_from")));
    return state == v1::RUN_STATE_SUCCEEDED;
  }

  void ReadExportedMetrics(v1::Result& result) const {
    const std::string flags = Text(sheet_.Find("flags"));
    for (const std::string_view flag : absl::StrSplit(flags, ' ', absl::SkipEmpty())) {
      AddFlag(result, flag, "the server that measured it raised this flag", "See the run there.");
    }
    for (const Sheet::Column& column : sheet_.columns()) {
      const std::optional<double> value = column.note.empty() ? std::nullopt : sheet_.Number(&column);
      if (!value) continue;
      static const RE2 kNote("(?s)(.*?)(?:, (higher|lower|neither) is better)?(?:, projected for (.*))?");
      v1::Metric& metric = (*result.mutable_metrics())[column.name];
      RE2::FullMatch(column.note, kNote, metric.mutable_unit(), metric.mutable_better(),
                     metric.mutable_projected_for());
      if (metric.unit() == "number") metric.clear_unit();
      metric.set_value(*value);
    }
  }

  const Sheet& sheet_;
  const ImportNames& names_;
  bool exported_;
};

void ReadResultSheet(const TextFile& file, const ImportNames& names, v1::Archive& archive) {
  std::vector<Sheet::Synonyms> required;
  if (names.machine.empty()) required.push_back({"machine"});
  if (names.workload.empty()) required.push_back({"workload"});
  Sheet sheet(file, required, StudyColumns());
  if (sheet.Find("regatta_run") != nullptr && sheet.Find("state") == nullptr)
    throw Invalid("{} has steps and no results; `regatta export JOB --steps -o job.json` writes both",
                  file.name);
  const RowReader reader(sheet, names);
  sheet.ForEachRow([&] { reader.Read(archive); });
}

// It comes last, since any text that is not JSON matches it.
const Registration<Format> kCsv(
    {.name = "csv", .order = 1000, .signature = R"(\A\s*[^\s{])", .read = ReadResultSheet});

}  // namespace
}  // namespace regatta
