#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/supervised_process.h"

namespace regatta {

// On PATH, or where macOS keeps it. Empty if there is none.
std::filesystem::path FindTool(const std::string& name);

// A vendor's program, read from a probe's own thread. It runs under the keeper, so it ends with its owner
// even if the agent is killed, and it writes to a pipe, so it cannot fill a disk.
class Tool {
 public:
  explicit Tool(std::vector<std::string> argv);
  Tool(const Tool&) = delete;
  ~Tool() { End(); }

  // Appends the next output. Returns false at its end. Throws if none comes in time, or `text` passes a
  // megabyte.
  bool ReadMore(std::string& text);

  // Stops the program if it is still running, and returns its wait status.
  int End();

 private:
  std::string name_;
  SupervisedProcess kept_;
  std::optional<int> status_;
};

// Runs a program and returns its output. Throws, quoting the start of the output, unless it exits with 0.
std::string RunTool(const std::vector<std::string>& argv);

// The first line of some output, cut short and in plain ASCII, for a message.
std::string Excerpt(std::string_view output);

}  // namespace regatta
