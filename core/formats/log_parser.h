#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Finds results in a command's output.
class LogParser {
 public:
  virtual ~LogParser() = default;

  // As LineSplitter gives them.
  virtual void Read(std::string_view line, bool final) = 0;

  // Adds what it found, and a flag for what it should have found and did not.
  virtual void Finish(v1::Result& result) const = 0;
};

// What `--parse` takes.
std::vector<std::string> LogFormats();

// For its format, and then for its patterns, whose metrics prevail. Throws if any of them is bad.
std::vector<std::unique_ptr<LogParser>> MakeLogParsers(const v1::Command& command);

// Each is a file of this folder.
std::unique_ptr<LogParser> MakeHfTrainerParser();
std::unique_ptr<LogParser> MakeKerasParser();
std::unique_ptr<LogParser> MakeMlperfParser();
std::unique_ptr<LogParser> MakePatternParser(const v1::MetricPattern& pattern);
std::unique_ptr<LogParser> MakeTfCnnParser();
std::unique_ptr<LogParser> MakeTqdmParser();
std::unique_ptr<LogParser> MakeYoloV5Parser();

}  // namespace regatta
