#pragma once

#include <filesystem>
#include <string_view>

#include "system/descriptor.h"

namespace regatta {

// A new file in the system's temporary folder, which only this user can read. Destroying this deletes it.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view ending = "");
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::filesystem::path& path() const { return path_; }
  const Descriptor& file() const { return file_; }

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace regatta
