#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <utility>

#include "base/error.h"
#include "base/origin.h"
#include "base/printable.h"
#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/tools/loadgen_summary.h"
#include "core/formats/tools/mlperf_log.h"

namespace regatta {
namespace {

constexpr const char* kSummaryTitle = "MLPerf Results Summary";

// A training run's MLLOG lines, or an inference run's summary.
class MlperfParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    if (line.find(kSummaryTitle) != std::string_view::npos) ++summaries_;
    inference_.Read(line, "LoadGen's summary");
    try {
      training_.Read(line);
    } catch (const Error& error) {
      if (fault_.empty()) fault_ = error.what();
    }
  }

  void Finish(v1::Result& result) const override {
    const bool trained = inference_.Fact("scenario").empty();
    v1::Result found;
    try {
      if (!fault_.empty()) throw Invalid("{}", fault_);
      trained ? training_.Runs().back().Finish(found) : inference_.Finish(found);
    } catch (const Error& error) {
      FlagMissing(result, trained ? "time_to_target" : "throughput",
                  fmt::format("could not be read: {}", error.what()));
      return;
    }
    // The command's own total_time is kept, since it includes the set-up that MLPerf leaves out.
    found.mutable_metrics()->erase("total_time");
    result.MergeFrom(found);
    NoteRuns(result, trained ? static_cast<int>(training_.Runs().size()) : summaries_);
  }

 private:
  MlperfLog training_;
  LoadgenSummary inference_;
  int summaries_ = 0;
  std::string fault_;
};

void AddTrainingRun(const MlperfRun& log, const TextFile& file, v1::Archive& archive) {
  const std::string benchmark = log.Fact("submission_benchmark");
  // Many submitters leave the reference code's text here.
  const std::string platform = log.Fact("submission_platform");
  v1::Run& run = AddRun(archive, absl::StrContainsIgnoreCase(platform, "placeholder") ? "" : platform,
                        "mlperf-" + (benchmark.empty() ? "training" : benchmark));
  At(file.name, [&] { log.Finish(*run.mutable_result()); });
  // MLPerf ranks by time alone, whatever batch a submitter chose, so that is no parameter here.
  for (const char* key : {"submission_org", "submission_division", "global_batch_size"}) {
    if (!log.Fact(key).empty()) (*run.mutable_result()->mutable_environment())[key] = log.Fact(key);
  }
}

void ReadMlperfTraining(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  MlperfLog log;
  for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n'))
    At(file.Place(number++), [&] { log.Read(line); });
  for (const MlperfRun& run : log.Runs()) AddTrainingRun(run, file, archive);
}

void AddInferenceRun(const LoadgenSummary& summary, const TextFile& file, v1::Archive& archive) {
  v1::Run& run = AddRun(archive, Printable(summary.Fact("sut name")), "mlperf-inference");
  At(file.name, [&] { summary.Finish(*run.mutable_result()); });
  (*run.mutable_task()->mutable_params())["scenario"] =
      absl::StrReplaceAll(absl::AsciiStrToLower(Printable(summary.Fact("scenario"))), {{" ", ""}});
}

void ReadMlperfInference(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  LoadgenSummary summary;
  bool has_begun = false;
  for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n')) {
    if (absl::StrContains(line, kSummaryTitle) && std::exchange(has_begun, true))
      AddInferenceRun(summary, file, archive);
    summary.Read(line, fmt::format("line {}", number++));
  }
  AddInferenceRun(summary, file, archive);
}

const Registration<Format> kMlperf({.name = "mlperf", .order = 50, .make_parser = MakeParser<MlperfParser>});
const Registration<Format> kMlperfTraining(
    {.name = "mlperf-training", .order = 140, .signature = ":::MLLOG", .read = ReadMlperfTraining});
const Registration<Format> kMlperfInference(
    {.name = "mlperf-inference", .order = 150, .signature = kSummaryTitle, .read = ReadMlperfInference});

}  // namespace
}  // namespace regatta
