#pragma once

#include <absl/strings/str_replace.h>

#include <string>
#include <string_view>

namespace regatta {

// Text from a web page or a spreadsheet, with plain spaces for its no-break ones, and without those of no
// width.
inline std::string WithPlainSpaces(std::string_view text) {
  return absl::StrReplaceAll(text, {{"\u00a0", " "}, {"\u202f", " "}, {"\u200b", ""}});
}

}  // namespace regatta
