#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/embedded_file.h"
#include "regatta/v1/job.pb.h"

namespace regatta {

// The files of suites/.
std::span<const EmbeddedFile> BuiltInSuites();

struct Suite {
  v1::JobSpec spec;
  std::string description;
  std::filesystem::path folder;  // What its relative paths start from.
};

enum class SuiteScale : std::uint8_t {
  kFull,
  kSmoke,  // Each benchmark takes its `smoke` parameters, and runs once for a second without a target.
};

// Reads the YAML that docs/cli.md describes. An error begins with "FILE:LINE: ".
Suite ParseSuite(const std::string& text, const std::filesystem::path& file,
                 SuiteScale scale = SuiteScale::kFull);

// A built-in suite's name, or a file's path.
Suite LoadSuite(const std::string& name, SuiteScale scale = SuiteScale::kFull);

}  // namespace regatta
