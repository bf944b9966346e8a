#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "agent/settings/settings.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Names the result of a task's set-up step. It covers the submitter, the step, the upload, the image, its
// variables, the secrets' names, the kind of device and the user who runs it.
std::string SetupKey(const AgentSettings& settings, const v1::Task& task);

// Keeps working folders as their set-up steps left them. Only the agent's user can read them, and each run
// gets a copy. Beyond a size, the least recently used are deleted. Copying blocks.
class SetupCache {
 public:
  explicit SetupCache(const AgentSettings& settings) : folder_(settings.state / "setups") {}

  bool Has(const std::string& key) const;

  // Throws if the working folder is beyond the limit.
  void Save(const std::string& key, const std::filesystem::path& work, const std::stop_token& stop) const;

  // Makes `target`, which must not exist.
  void CopyTo(const std::string& key, const std::filesystem::path& target, const std::stop_token& stop) const;

 private:
  void Trim(const std::string& new_key, std::size_t new_bytes) const;

  std::filesystem::path folder_;
};

}  // namespace regatta
