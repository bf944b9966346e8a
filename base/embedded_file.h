#pragma once

#include <span>
#include <string_view>

namespace regatta {

// A text file that cmake/Embed.cmake compiled into the program.
struct EmbeddedFile {
  std::string_view name;  // Without folder and extension.
  std::string_view text;
};

}  // namespace regatta
