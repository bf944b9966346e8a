#include "core/formats/log_parser.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/suggest.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

struct Format {
  const char* name;
  std::unique_ptr<LogParser> (*make)();
};

constexpr auto kFormats = std::to_array<Format>({{"keras", MakeKerasParser},
                                                 {"hf-trainer", MakeHfTrainerParser},
                                                 {"yolov5", MakeYoloV5Parser},
                                                 {"tf-cnn", MakeTfCnnParser},
                                                 {"mlperf", MakeMlperfParser},
                                                 {"tqdm", MakeTqdmParser}});

}  // namespace

std::vector<std::string> LogFormats() {
  std::vector<std::string> names;
  std::ranges::transform(kFormats, std::back_inserter(names), &Format::name);
  return names;
}

std::vector<std::unique_ptr<LogParser>> MakeLogParsers(const v1::Command& command) {
  std::vector<std::unique_ptr<LogParser>> parsers;
  if (!command.parse().empty()) {
    const auto* format = std::ranges::find(kFormats, command.parse(), &Format::name);
    if (format == kFormats.end())
      throw Invalid("unknown format '{}'; {}", command.parse(), Suggest(command.parse(), LogFormats()));
    parsers.push_back(format->make());
  }
  if (command.metrics_size() > limits::kPatterns)
    throw Invalid("a command may have {} metric patterns, not {}", limits::kPatterns, command.metrics_size());
  std::set<std::string> names;
  for (const v1::MetricPattern& pattern : command.metrics()) {
    if (!names.insert(pattern.name()).second) throw Invalid("the metric {} is given twice", pattern.name());
    parsers.push_back(MakePatternParser(pattern));
  }
  return parsers;
}

}  // namespace regatta
