#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <string>

#include "system/descriptor.h"

namespace regatta {

// For reading, as root, a folder that another user has written. It never follows a link, even one that is put
// in a file's place during the walk.
struct FolderEntry {
  // Invalid unless it is a regular file that belongs to the folder's owner. A hard link to somebody else's
  // file therefore cannot be read.
  Descriptor OpenRegularFile() const;
  std::string LinkTarget() const;

  std::string path;  // Relative to the folder that is walked.
  struct stat status{};
  int parent = -1;
  std::string name;
  uid_t owner = 0;  // Of the folder that is walked.
};

// Visits what is in the folder, in the order of the names. It enters a folder if `visit` returns true.
void WalkFolder(const std::filesystem::path& folder, const std::function<bool(const FolderEntry&)>& visit);

}  // namespace regatta
