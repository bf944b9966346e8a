#pragma once

#include <cstdlib>
#include <filesystem>

namespace regatta {

// A file of the reference data that is not the project's to ship. It does not exist without REGATTA_SHARED.
inline std::filesystem::path SharedFile(const std::filesystem::path& name) {
  const char* folder = std::getenv("REGATTA_SHARED");
  return std::filesystem::path(folder != nullptr ? folder : "/nonexistent") / name;
}

}  // namespace regatta
