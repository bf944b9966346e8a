#include "core/formats/text/text_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"

namespace regatta {

TextFile MakeTextFile(std::string name, std::string_view bytes) {
  return {std::move(name),
          absl::StrReplaceAll(absl::StripPrefix(bytes, "\xef\xbb\xbf"), {{"\r\n", "\n"}, {"\r", "\n"}})};
}

void RequireUtf8(const TextFile& file, std::string_view formats) {
  const std::size_t valid = std::min(utf8_range::SpanStructurallyValid(file.text), file.text.find('\0'));
  if (valid == file.text.size()) return;
  throw Invalid("{}: this is not UTF-8; save the file as {} in UTF-8",
                file.Place(static_cast<int>(std::ranges::count(file.text.substr(0, valid), '\n')) + 1),
                formats);
}

}  // namespace regatta
