#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <map>

#include "cli/import/formats.h"
#include "cli/render/terminal.h"
#include "core/error.h"
#include "core/logs/mlperf_log.h"
#include "core/metrics.h"
#include "core/origin.h"

namespace regatta {
namespace {

// The "NAME : VALUE" lines of LoadGen's summary. The first of a name counts.
class Summary {
 public:
  explicit Summary(const TextFile& file) {
    for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n')) {
      const std::pair<std::string_view, std::string_view> parts =
          absl::StrSplit(line, absl::MaxSplits(':', 1));
      const std::string value = absl::StrReplaceAll(parts.second, {{std::string_view("\0", 1), ""}});
      lines_.try_emplace(absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first)),
                         Printable(absl::StripAsciiWhitespace(value)), file.Place(number++));
    }
  }

  std::string Text(const std::string& name) const {
    return lines_.contains(name) ? lines_.at(name).first : "";
  }

  // Does nothing if the line is absent, or the result has the metric.
  void Take(const std::string& name, v1::Result& result, const std::string& metric,
            std::string_view unit) const {
    if (!lines_.contains(name) || result.metrics().contains(metric)) return;
    const auto& [text, place] = lines_.at(name);
    double value = 0;
    if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || value < 0)
      throw Invalid("{}: '{}' is not a number", place, text);
    SetValue(result, metric, unit == "s" ? value / 1e9 : value, unit);
  }

 private:
  std::map<std::string, std::pair<std::string, std::string>> lines_;  // Each value, and its place.
};

}  // namespace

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
  const Summary summary(file);
  v1::Run& run = AddRun(archive, summary.Text("sut name"), "mlperf-inference");
  v1::Result& result = *run.mutable_result();
  // A stream's scenario sends one query at a time, and is scored by latency alone.
  for (const char* name :
       {"samples per second", "completed samples per second", "scheduled samples per second"}) {
    summary.Take(name, result, "throughput", "samples/s");
  }
  for (const char* name : {"tokens per second", "completed tokens per second"})
    summary.Take(name, result, "token_throughput", "tokens/s");
  summary.Take("90th percentile latency (ns)", result, "latency_p90", "s");
  for (const int percent : {50, 90, 99}) {
    summary.Take(fmt::format("{}.00 percentile latency (ns)", percent), result,
                 fmt::format("latency_p{}", percent), "s");
    summary.Take(fmt::format("{}.00 percentile first token latency (ns)", percent), result,
                 fmt::format("first_token_latency_p{}", percent), "s");
  }
  if (result.metrics().empty() || summary.Text("scenario").empty()) {
    throw Invalid("{} is not the summary of a performance run of LoadGen: it lacks a scenario or a result",
                  file.name);
  }
  (*run.mutable_task()->mutable_params())["scenario"] =
      absl::StrReplaceAll(absl::AsciiStrToLower(summary.Text("scenario")), {{" ", ""}});
  if (const std::string validity = summary.Text("result is"); validity != "VALID") {
    AddFlag(result, "invalid",
            validity.empty() ? "LoadGen gave no verdict" : "LoadGen called the result " + validity,
            "See which of its constraints the summary says were not met.");
  }
}

}  // namespace regatta
