#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <vector>

#include "regatta/v1/job.pb.h"

namespace regatta {

// --rent and --max-cost, as `regatta run` and schedules take them.
struct RentOptions {
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  // Throws if only one of the two is given.
  void Apply(v1::JobSpec& spec) const;

  std::vector<std::string> machines;  // Each is a list of PROVIDER:TYPE, with commas between them.
  std::optional<std::string> max_cost;
};

// An amount of USD as people type it: `20`, `$20` or `20 USD`.
double ParseUsd(std::string_view what, const std::string& text);

}  // namespace regatta
