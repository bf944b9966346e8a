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
    return metrics_.empty() && parse_.empty() && upload_.empty() && image_.empty() && within_.empty();
  }
  void Apply(v1::Benchmark& benchmark) const;

 private:
  std::vector<std::string> metrics_;
  std::string parse_;
  std::string upload_;
  std::string image_;
  std::vector<std::string> within_;
};

}  // namespace regatta
