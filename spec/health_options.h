#pragma once

#include <CLI/CLI.hpp>

#include <span>
#include <string>

#include "core/health/verdicts.h"
#include "regatta/v1/job.pb.h"

namespace regatta {

// A health check, as `regatta health` and `regatta-agent health` take it.
struct HealthOptions {
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  // Throws on a bad option, before any time is spent on the check.
  v1::JobSpec MakeSpec() const;

  // Writes the file of --save, if there is one. Returns a sentence that says what became of it, or nothing.
  std::string Save(std::span<const MachineHealth> machines) const;

  int ExitStatus(std::span<const MachineHealth> machines) const;

  std::string level = "quick";
  std::string duration;
  std::string device;
  std::string expect;
  std::string save;
  bool accept = false;
  bool drain = false;
  bool allow_unknown = false;
  bool details = false;
};

}  // namespace regatta
