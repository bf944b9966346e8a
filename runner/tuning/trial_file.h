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

  const std::filesystem::path& path() const { return path_; }

  std::optional<std::vector<Candidate>> Read() const;
  void Write(const std::vector<Candidate>& candidates) const;

 private:
  std::string point_;
  std::filesystem::path path_;
};

// Waits until no other process holds the lock on a file, which it creates, and holds it while it lives. If
// the file cannot be made, it holds nothing.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace regatta::runner
