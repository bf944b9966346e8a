#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// The small files of /proc and /sys.

// Without the white space around it. Empty if the file cannot be read.
std::string ReadWord(const std::filesystem::path& file);

// Absent if the file cannot be read, or holds anything but one finite number.
std::optional<double> ReadNumber(const std::filesystem::path& file);

// Reads one counter from a file of "NAME VALUE" lines. Zero if it is not there.
std::int64_t ReadCounter(const std::filesystem::path& file, std::string_view name);

// By name. Empty if there is no such folder.
std::vector<std::filesystem::path> ListEntries(const std::filesystem::path& folder);

}  // namespace regatta
