#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace regatta {

// Reads one counter from a kernel file of "NAME VALUE" lines. Zero if it is not there, so that it never
// grows.
inline std::int64_t ReadCounter(const std::filesystem::path& file, std::string_view name) {
  std::ifstream lines(file);
  std::string key;
  for (std::int64_t value = 0; lines >> key >> value;) {
    if (key == name) return value;
    std::getline(lines, key);  // A unit, perhaps.
  }
  return 0;
}

}  // namespace regatta
