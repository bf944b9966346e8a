#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

#include "regatta/v1/job.pb.h"

namespace regatta {

// What goes with one benchmark and not with a suite, such as a user's own command, as `run` and `ab` take it.
class CommandOptions {
 public:
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  bool empty() const {
    return metrics_.empty() && parse_.empty() && upload_.empty() && image_.empty() && within_.empty() &&
           name_.empty() && setup_.empty() && variables_.empty() && secrets_.empty() && keep_.empty();
  }
  void Apply(v1::Benchmark& benchmark) const;

 private:
  std::vector<std::string> metrics_;
  std::string parse_;
  std::string upload_;
  std::string image_;
  std::vector<std::string> within_;
  std::string name_;
  std::string setup_;
  std::vector<std::string> variables_;
  std::vector<std::string> secrets_;
  std::vector<std::string> keep_;
};

}  // namespace regatta
