#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runner/tuning/search.h"

namespace regatta::runner {

// Remembers the trials of one point, so that later runs make the same choice without trying again. It is a
// cache: a file that cannot be read counts as absent, and one that cannot be written is only mentioned in the
// log.
class TrialFile {
 public:
  // `point` is a text that names the device, the runtime and the parameters.
  TrialFile(const std::filesystem::path& folder, std::string point);

  std::optional<std::vector<Candidate>> Read() const;
  void Write(const std::vector<Candidate>& candidates) const;

 private:
  std::string point_;
  std::filesystem::path path_;
};

}  // namespace regatta::runner
