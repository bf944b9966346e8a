#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// A pattern of --keep. It is a path within a folder, whose parts may have a shell's wildcards. The part `**`
// stands for any number of folders. A pattern that matches a folder matches everything in it.
class FilePattern {
 public:
  enum class Match : std::uint8_t { kNo, kPerhapsBelow, kYes };

  // Throws if it could lead out of the folder.
  explicit FilePattern(std::string_view text);

  Match Test(std::string_view path) const;

 private:
  std::vector<std::string> parts_;
};

}  // namespace regatta
