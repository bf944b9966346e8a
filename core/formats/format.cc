#include "core/formats/format.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/archive_json.h"

namespace regatta {
namespace {

void ReadExport(const TextFile& file, v1::Archive& archive) {
  RequireUtf8(file);
  archive = At(file.name, [&] { return ArchiveFromJson(file.text); });
}

// The first that matches is taken.
constexpr auto kFormats = std::to_array<Format>({
    {"regatta", R"re(\A\s*\{(?s:.)*"(regatta_export|runs)"\s*:)re", ReadExport},
    {"google-benchmark", R"(\A\s*\{(?s:.)*"benchmarks"\s*:)", ReadGoogleBenchmark},
    {"hyperfine", R"(\A\s*\{(?s:.)*"results"\s*:)", ReadHyperfine},
    {"mlperf-training", ":::MLLOG", ReadMlperfTraining},
    {"mlperf-inference", "MLPerf Results Summary", ReadMlperfInference},
    {"csv", R"(\A\s*[^\s{])", ReadResultSheet},
});

}  // namespace

const Format& ChooseImportFormat(const TextFile& file, const std::string& name) {
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& each) {
    return name.empty() ? RE2::PartialMatch(file.text, RE2(each.sign, RE2::Latin1)) : name == each.name;
  });
  if (format != kFormats.end()) return *format;
  if (file.text.find('{') == std::string::npos) throw Invalid("{} is empty", file.name);
  throw Invalid("{} is JSON, but not from `regatta export`, Google Benchmark or hyperfine", file.name);
}

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  std::ranges::transform(kFormats, std::back_inserter(names), &Format::name);
  return names;
}

v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload) {
  v1::Run& run = *archive.add_runs()->mutable_run();
  run.set_state(v1::RUN_STATE_SUCCEEDED);
  run.set_machine(machine.empty() ? "unknown" : machine);
  run.mutable_task()->set_workload(workload);
  return run;
}

}  // namespace regatta
