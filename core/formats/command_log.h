#pragma once

#include <optional>

#include "core/formats/common/format.h"
#include "core/formats/text/line_splitter.h"

namespace regatta {

// One for the command's format, and then one for each of its patterns, whose metrics take precedence. Throws
// if the format or a pattern is bad.
std::vector<std::unique_ptr<LogParser>> MakeLogParsers(const v1::Command& command);

// All that is learnt from a command's output: its progress, its metrics, and whether it ran out of memory.
class CommandLog {
 public:
  explicit CommandLog(const v1::Command& command);
  CommandLog(const CommandLog&) = delete;

  // Takes the next bytes of the output. They may end in the middle of a line.
  void Read(std::string_view bytes) { lines_.Read(bytes); }

  // Returns the newest state of a tqdm bar, if there has been one since the last call.
  std::optional<v1::Progress> TakeProgress() { return std::exchange(progress_, std::nullopt); }

  // Call at the end of the output.
  v1::Result Finish();

  // The last line in which a framework said that it was out of memory. Empty if none did.
  const std::string& out_of_memory_line() const { return out_of_memory_line_; }

 private:
  void ReadLine(std::string_view line, bool final);

  std::vector<std::unique_ptr<LogParser>> parsers_;
  LineSplitter lines_;
  std::optional<v1::Progress> progress_;
  std::string out_of_memory_line_;
};

}  // namespace regatta
