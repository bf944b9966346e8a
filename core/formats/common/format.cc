#include "core/formats/common/format.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/suggest.h"

namespace regatta {
namespace {

template <typename Field>
std::vector<std::string> NamesOfFormatsWith(Field Format::* field) {
  std::vector<std::string> names;
  for (const Format& format : Registration<Format>::All()) {
    if (format.*field) names.emplace_back(format.name);
  }
  return names;
}

}  // namespace

std::vector<std::string> LogFormats() { return NamesOfFormatsWith(&Format::make_parser); }

std::vector<std::string> ImportFormats() { return NamesOfFormatsWith(&Format::read); }

std::unique_ptr<LogParser> MakeLogParser(const std::string& name) {
  for (const Format& format : Registration<Format>::All()) {
    if (format.make_parser && name == format.name) return format.make_parser();
  }
  throw Invalid("unknown format '{}'; {}", name, Suggest(name, LogFormats()));
}

const Format& ChooseImportFormat(const TextFile& file, const std::string& name) {
  for (const Format& format : Registration<Format>::All()) {
    if (!format.read) continue;
    if (name.empty() ? RE2::PartialMatch(file.text, RE2(format.signature, RE2::Latin1)) : name == format.name)
      return format;
  }
  if (file.text.find('{') == std::string::npos) throw Invalid("{} is empty", file.name);
  throw Invalid(
      "{} is JSON, but not from `regatta export`, Hugging Face's Trainer, Google Benchmark or hyperfine",
      file.name);
}

v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload) {
  v1::Run& run = *archive.add_runs()->mutable_run();
  run.set_state(v1::RUN_STATE_SUCCEEDED);
  run.set_machine(machine.empty() ? "unknown" : machine);
  run.mutable_task()->set_workload(workload);
  return run;
}

}  // namespace regatta
