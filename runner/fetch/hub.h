#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runner/harness/events.h"

namespace regatta::runner {

// The files of a pretrained model: in a folder, or else on Hugging Face under that name, and then cached. It
// heeds HF_ENDPOINT, and sends HF_TOKEN or else the token of `hf auth login`. Once a file is cached, or known
// to be absent, the network is not asked again.
class ModelFiles {
 public:
  ModelFiles(std::string name, const std::filesystem::path& cache, Events& events);

  const std::string& name() const { return name_; }

  std::optional<std::filesystem::path> Find(const std::string& file) const;
  // Throws if the model has no such file.
  std::filesystem::path Require(const std::string& file) const;

 private:
  std::string name_;
  bool local_;
  std::filesystem::path folder_;
  Events& events_;
};

}  // namespace regatta::runner
