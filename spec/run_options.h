#pragma once

#include <CLI/CLI.hpp>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spec/annotation_options.h"
#include "spec/command_options.h"
#include "spec/suite_file.h"

namespace regatta {

// What to run, as `regatta run` and `regatta-agent run` take it.
class RunOptions {
 public:
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  // `argv` is whatever followed `--`.
  Suite MakeSuite(std::span<const std::string> argv) const;

 private:
  std::vector<std::string> words_;
  std::string suite_;
  std::string expect_;
  std::map<std::string, std::string> settings_;
  CommandOptions command_;
  AnnotationOptions annotations_;
  bool smoke_ = false;
};

// Takes the arguments after the first `--` off the end, and returns them.
std::vector<std::string> TakeCommand(std::span<char*>& arguments);

}  // namespace regatta
