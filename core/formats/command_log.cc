#include "core/formats/command_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/formats/tqdm.h"

namespace regatta {

CommandLog::CommandLog(const v1::Command& command)
    : parsers_(MakeLogParsers(command)),
      lines_([this](std::string_view line, bool final) { ReadLine(line, final); }) {}

void CommandLog::ReadLine(std::string_view line, bool final) {
  static const RE2 kOutOfMemory(
      "((?:OOM when allocating|(?:CUDA|HIP|backend|CUDA error:) out of "
      "memory|ResourceExhaustedError|RESOURCE_EXHAUSTED|"
      "can't allocate memory|std::bad_alloc|MemoryError).{0,120})");
  for (const auto& parser : parsers_) parser->Read(line, final);
  RE2::PartialMatch(line, kOutOfMemory, &memory_complaint_);
  if (const std::optional<TqdmBar> bar = TqdmBar::Find(line)) {
    v1::Progress& progress = progress_.emplace();
    progress.set_phase("running");
    progress.set_fraction(std::min(static_cast<double>(bar->done) / static_cast<double>(bar->total), 1.0));
    progress.set_note(fmt::format("{}/{}, {:.3g} it/s", bar->done, bar->total, bar->rate));
  }
}

v1::Result CommandLog::Finish() {
  lines_.Read("\n");
  v1::Result result;
  for (const auto& parser : parsers_) parser->Finish(result);
  return result;
}

}  // namespace regatta
