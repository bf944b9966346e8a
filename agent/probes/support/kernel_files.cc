#include "agent/probes/support/kernel_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "system/files.h"

namespace regatta {

std::string ReadWord(const std::filesystem::path& file) {
  constexpr std::size_t kLongest = 1 << 20;
  return std::string(absl::StripAsciiWhitespace(ReadFile(file, kLongest).value_or("")));
}

std::optional<double> ReadNumber(const std::filesystem::path& file) {
  double number = 0;
  return absl::SimpleAtod(ReadWord(file), &number) && std::isfinite(number) ? std::optional(number)
                                                                            : std::nullopt;
}

std::int64_t ReadCounter(const std::filesystem::path& file, std::string_view name) {
  std::ifstream lines(file);
  std::string key;
  for (std::int64_t value = 0; lines >> key >> value;) {
    if (key == name) return value;
    std::getline(lines, key);  // Skips the rest of the line, which may hold a unit.
  }
  return 0;
}

std::vector<std::filesystem::path> ListEntries(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error))
    entries.push_back(each->path());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace regatta
