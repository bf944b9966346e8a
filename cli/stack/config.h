#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace regatta {

// What a local stack keeps from one start to the next, in stack.json. A port is zero until it is chosen.
struct StackConfig {
  // Empty if the file does not exist.
  static StackConfig Load(const std::filesystem::path& file);
  void Save(const std::filesystem::path& file) const;

  int postgres_port = 0;
  int server_port = 0;
  int metrics_port = 0;
  std::string listen;  // For other machines.
  std::string advertise;
  std::string web_url;
  std::string name;  // The agent's. Empty means the host's.
  std::vector<std::string> labels;
  std::vector<std::string> allowed;  // This and those below are forgotten at `down`.
  std::string run_as;
  std::vector<std::string> endpoints;
  std::vector<std::string> endpoint_keys;  // HOST:PORT=FILE, and so no key itself.
  std::vector<std::string> secrets;        // NAME or NAME=FILE, and so no value.
};

}  // namespace regatta
