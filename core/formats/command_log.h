#pragma once

#include <optional>

#include "core/formats/log_parser.h"
#include "core/formats/text/line_splitter.h"

namespace regatta {

// All that is learnt from a command's output: its progress, its metrics, and whether it ran out of memory.
class CommandLog {
 public:
  explicit CommandLog(const v1::Command& command);
  CommandLog(const CommandLog&) = delete;

  // Takes the output, cut anywhere.
  void Read(std::string_view bytes) { lines_.Read(bytes); }

  // The newest state of a tqdm bar, once.
  std::optional<v1::Progress> TakeProgress() { return std::exchange(progress_, std::nullopt); }

  // Call at the end of the output.
  v1::Result Finish();

  // The last line in which a framework said that it was out of memory. Empty if none did.
  const std::string& memory_complaint() const { return memory_complaint_; }

 private:
  void ReadLine(std::string_view line, bool final);

  std::vector<std::unique_ptr<LogParser>> parsers_;
  LineSplitter lines_;
  std::optional<v1::Progress> progress_;
  std::string memory_complaint_;
};

}  // namespace regatta
