#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "core/formats/common/export_columns.h"
#include "core/formats/common/format.h"
#include "core/formats/text/sheet.h"
#include "core/metrics/better.h"
#include "core/metrics/values.h"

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

constexpr auto kStudyColumns = std::to_array<std::string_view>(
    {"machine", "workload", "device", "throughput", "unit", "price_per_hour", "epoch_seconds",
     "total_seconds", "watts", "epochs_to_target", "samples_per_epoch"});

// Reads the current row of a study's table, or of Regatta's own export, which has a column `regatta_run`.
class RowReader {
 public:
  explicit RowReader(const Sheet& sheet) : sheet_(sheet), exported_(sheet.Find("regatta_run") != nullptr) {}

  void Read(v1::Archive& archive) const {
    const std::string machine = Text(sheet_.Find("machine"));
    const std::string workload = absl::AsciiStrToLower(Text(sheet_.Find("workload")));
    if (workload.empty() || (machine.empty() && !exported_))
      throw Invalid("a row needs a machine and a workload");
    v1::Run& run = AddRun(archive, machine, workload);
    run.mutable_task()->set_device(absl::AsciiStrToLower(Text(sheet_.Find("device"))));
    for (const Sheet::Column& column : sheet_.columns()) {
      if (!IsParameter(column) || sheet_.Text(&column).empty()) continue;
      const std::string name(exported_ ? absl::StripPrefix(column.name, "param_") : column.name);
      (*run.mutable_task()->mutable_params())[name] = Unguard(sheet_.Value(&column));
    }
    if (exported_ && !ReadState(run)) return;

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
                     : std::ranges::count(kStudyColumns, column.name) == 0;
  }

  std::optional<double> Positive(std::string_view name) const {
    const std::optional<double> number = sheet_.Number(sheet_.Find(name));
    if (number && *number <= 0)
      throw Invalid("{} cannot be {}; leave what was not measured empty", name, *number);
    return number;
  }

  void ReadThroughput(v1::Result& result) const {
    const std::optional<double> rate = Positive("throughput");
    if (!rate) return;
    const std::string unit = Text(sheet_.Find("unit"));
    SetValue(result, "throughput", *rate, unit.empty() ? sheet_.Find("throughput")->note : unit);
    if (!exported_) return;
    v1::Metric& throughput = result.mutable_metrics()->at("throughput");
    if (const std::string better = Text(sheet_.Find("throughput_better")); !better.empty())
      throughput.set_better(ToText(ParseBetter("throughput", better)));
    if (const auto low = sheet_.Number(sheet_.Find("throughput_low"))) throughput.set_low(*low);
    if (const auto high = sheet_.Number(sheet_.Find("throughput_high"))) throughput.set_high(*high);
  }

  void ReadMeasures(v1::Result& result) const {
    for (const Measure& measure : kMeasures) {
      if (const auto value = Positive(measure.column)) SetValue(result, measure.metric, *value, measure.unit);
    }
    const std::optional<double> samples = Positive("samples_per_epoch");
    const std::optional<double> rate = ValueOf(result.metrics(), "throughput");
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
  bool exported_;
};

void ReadResultSheet(const TextFile& file, v1::Archive& archive) {
  const std::vector<Sheet::Synonyms> required = {{"machine"}, {"workload"}};
  std::vector<Sheet::Synonyms> optional;
  optional.reserve(kStudyColumns.size());
  for (const std::string_view name : kStudyColumns) optional.push_back({name});
  Sheet sheet(file, required, optional);
  const RowReader reader(sheet);
  sheet.ForEachRow([&] { reader.Read(archive); });
}

// It comes last, since any text that is not JSON matches it.
const Registration<Format> kCsv(
    {.name = "csv", .order = 1000, .signature = R"(\A\s*[^\s{])", .read = ReadResultSheet});

}  // namespace
}  // namespace regatta
