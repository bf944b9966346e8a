#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/error.h"
#include "base/origin.h"
#include "base/printable.h"
#include "core/formats/format.h"
#include "core/formats/loadgen_summary.h"
#include "core/formats/mlperf_log.h"

namespace regatta {

void ReadMlperfTraining(const TextFile& file, v1::Archive& archive) {
  MlperfLog log;
  for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n'))
    At(file.Place(number++), [&] { log.Read(line); });
  const std::string benchmark = log.Fact("submission_benchmark");
  v1::Run& run = AddRun(archive, log.Fact("submission_platform"),
                        "mlperf-" + (benchmark.empty() ? "training" : benchmark));
  At(file.name, [&] { log.Finish(*run.mutable_result()); });
  // MLPerf ranks by time alone, whatever batch a submitter chose, so that is no parameter here.
  for (const char* key : {"submission_org", "submission_division", "global_batch_size"}) {
    if (!log.Fact(key).empty()) (*run.mutable_result()->mutable_environment())[key] = log.Fact(key);
  }
}

void ReadMlperfInference(const TextFile& file, v1::Archive& archive) {
  LoadgenSummary summary;
  for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n'))
    summary.Read(line, fmt::format("line {}", number++));
  v1::Run& run = AddRun(archive, Printable(summary.Fact("sut name")), "mlperf-inference");
  At(file.name, [&] { summary.Finish(*run.mutable_result()); });
  (*run.mutable_task()->mutable_params())["scenario"] =
      absl::StrReplaceAll(absl::AsciiStrToLower(Printable(summary.Fact("scenario"))), {{" ", ""}});
}

}  // namespace regatta
