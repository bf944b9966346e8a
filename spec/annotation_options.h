#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <vector>

#include "regatta/v1/job.pb.h"

namespace regatta {

// --job-name, --note and --tag.
struct AnnotationOptions {
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  // Whatever was given replaces what is there. Throws if the result is bad.
  void Apply(v1::Annotations& annotations) const;
  void Apply(v1::JobSpec& spec) const;

  std::optional<std::string> name;
  std::optional<std::string> note;
  std::vector<std::string> tags;
};

}  // namespace regatta
