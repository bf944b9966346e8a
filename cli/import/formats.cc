#include "cli/import/formats.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/archive_json.h"
#include "core/results/archive.h"
#include "core/types/params.h"

namespace regatta {
namespace {

void ReadExport(const TextFile& file, v1::Archive& archive) {
  RequireUtf8(file);
  archive = At(file.name, [&] { return ArchiveFromJson(file.text); });
}

struct Format {
  const char* name;
  const char* sign;  // A pattern that only its files have.
  void (*read)(const TextFile&, v1::Archive&);
};

// The first that matches is taken.
constexpr auto kFormats = std::to_array<Format>({
    {"regatta", R"re(\A\s*\{(?s:.)*"(regatta_export|runs)"\s*:)re", ReadExport},
    {"google-benchmark", R"(\A\s*\{(?s:.)*"benchmarks"\s*:)", ReadGoogleBenchmark},
    {"hyperfine", R"(\A\s*\{(?s:.)*"results"\s*:)", ReadHyperfine},
    {"mlperf-training", ":::MLLOG", ReadMlperfTraining},
    {"mlperf-inference", "MLPerf Results Summary", ReadMlperfInference},
    {"csv", R"(\A\s*[^\s{])", ReadResultSheet},
});

const Format& ChooseFormat(const TextFile& file, const std::string& name) {
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& each) {
    return name.empty() ? RE2::PartialMatch(file.text, RE2(each.sign, RE2::Latin1)) : name == each.name;
  });
  if (format != kFormats.end()) return *format;
  if (file.text.find('{') == std::string::npos) throw Invalid("{} is empty", file.name);
  throw Invalid("{} is JSON, but not from `regatta export`, Google Benchmark or hyperfine", file.name);
}

void NumberRepeats(v1::Archive& archive) {
  std::map<std::array<std::string, 4>, int> repeats;
  for (v1::Archive::Entry& entry : *archive.mutable_runs()) {
    v1::Run& run = *entry.mutable_run();
    const int repeat = ++repeats[{run.machine(), run.task().device(), run.task().workload(),
                                  FormatParams(run.task().params())}];
    if (run.repeat() == 0) run.set_repeat(repeat);
  }
}

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  std::ranges::transform(kFormats, std::back_inserter(names), &Format::name);
  return names;
}

v1::Archive ReadResults(std::span<const std::string> files, const ImportOptions& options) {
  v1::Archive all;
  for (const std::string& name : files) {
    const TextFile file = ReadTextFile(name);
    const Format& format = ChooseFormat(file, options.format);
    v1::Archive archive;
    format.read(file, archive);
    if (archive.has_job() && files.size() > 1) throw Invalid("{} is a whole job; import it by itself", name);
    for (v1::Archive::Entry& entry : *archive.mutable_runs()) {
      v1::Run& run = *entry.mutable_run();
      if (run.imported_from().empty()) run.set_imported_from(format.name);
      if (!options.machine.empty()) run.set_machine(options.machine);
      if (!options.workload.empty()) run.mutable_task()->set_workload(options.workload);
    }
    At(name, [&] { CheckArchive(archive); });
    all.MergeFrom(archive);
  }
  NumberRepeats(all);
  return all;
}

v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload) {
  v1::Run& run = *archive.add_runs()->mutable_run();
  run.set_state(v1::RUN_STATE_SUCCEEDED);
  run.set_machine(machine.empty() ? "unknown" : machine);
  run.mutable_task()->set_workload(workload);
  return run;
}

}  // namespace regatta
