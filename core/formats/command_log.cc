#include "core/formats/command_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "core/formats/pattern.h"
#include "core/formats/text/tqdm_bar.h"
#include "core/types/limits.h"

namespace regatta {

std::vector<std::unique_ptr<LogParser>> MakeLogParsers(const v1::Command& command) {
  std::vector<std::unique_ptr<LogParser>> parsers;
  if (!command.parse().empty()) parsers.push_back(MakeLogParser(command.parse()));
  if (command.metrics_size() > limits::kPatterns)
    throw Invalid("a command may have {} metric patterns, not {}", limits::kPatterns, command.metrics_size());
  std::set<std::string> names;
  for (const v1::MetricPattern& pattern : command.metrics()) {
    if (!names.insert(pattern.name()).second) throw Invalid("the metric {} is given twice", pattern.name());
    parsers.push_back(MakePatternParser(pattern));
  }
  return parsers;
}

CommandLog::CommandLog(const v1::Command& command)
    : parsers_(MakeLogParsers(command)),
      lines_([this](std::string_view line, bool final) { ReadLine(line, final); }) {}

void CommandLog::ReadLine(std::string_view line, bool final) {
  static const RE2 kOutOfMemory(
      "((?:OOM when allocating|(?:CUDA|HIP|backend|CUDA error:) out of "
      "memory|ResourceExhaustedError|RESOURCE_EXHAUSTED|"
      "can't allocate memory|Cannot allocate memory|std::bad_alloc|MemoryError|PT_DEVMEM Allocation failed|"
      "(?:cuda|hip)\\w+ failed: out of memory|(?:CUDA|HIP|ROCm) error: out of memory|XPU out of memory|"
      "CUDA_ERROR_OUT_OF_MEMORY|(?:cuda|hip)Error(?:MemoryAllocation|OutOfMemory)|_STATUS_ALLOC_FAILED|"
      "ErrorOutOf(?:Device|Host)?Memory|Failed to allocate memory for requested buffer|"
      "unable to allocate \\w+ buffer).{0,120})");
  for (const auto& parser : parsers_) parser->Read(line, final);
  RE2::PartialMatch(line, kOutOfMemory, &out_of_memory_line_);
  if (const std::optional<TqdmBar> bar = TqdmBar::Find(line)) {
    v1::Progress& progress = progress_.emplace();
    progress.set_phase("running");
    progress.set_fraction(std::min(static_cast<double>(bar->done) / static_cast<double>(bar->total), 1.0));
    progress.set_note(fmt::format("{}/{}, {:.3g} {}", bar->done, bar->total, bar->rate, bar->unit));
  }
}

v1::Result CommandLog::Finish() {
  lines_.Read("\n");
  v1::Result result;
  for (const auto& parser : parsers_) parser->Finish(result);
  return result;
}

}  // namespace regatta
