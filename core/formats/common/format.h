#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "core/formats/text/text_file.h"
#include "regatta/v1/archive.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Finds results in a command's output.
class LogParser {
 public:
  virtual ~LogParser() = default;

  // Takes one line. `final` is false for a line that the next one overwrites, as in a progress bar.
  virtual void Read(std::string_view line, bool final) = 0;

  // Adds what it found, and a flag for what it should have found and did not.
  virtual void Finish(v1::Result& result) const = 0;
};

template <typename Parser>
std::unique_ptr<LogParser> MakeParser() {
  return std::make_unique<Parser>();
}

// The names that the user gave for all the runs of an import. Either may be empty.
struct ImportNames {
  std::string machine;
  std::string workload;
};

// Another tool's output. Each is a file of core/formats/tools/ that ends in a Registration<Format>.
struct Format {
  const char* name;
  // Where it is listed in --help. `import` takes the first format whose signature matches.
  int order;

  // Set if --parse takes it.
  std::unique_ptr<LogParser> (*make_parser)() = nullptr;

  // Set if `import` takes it: a regular expression that only its files match, and their reader.
  const char* signature = nullptr;
  void (*read)(const TextFile& file, const ImportNames& names, v1::Archive& archive) = nullptr;
};

// The names that --parse takes, and those that `import --format` takes.
std::vector<std::string> LogFormats();
std::vector<std::string> ImportFormats();

// Throws if --parse has no format of that name.
std::unique_ptr<LogParser> MakeLogParser(const std::string& name);

// The format of that name or, if it is empty, the one that the file's content shows. Throws if there is none.
const Format& ChooseImportFormat(const TextFile& file, const std::string& name);

// For a format's reader: adds a run that succeeded.
v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload);

}  // namespace regatta
