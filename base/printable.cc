#include "base/printable.h"

#include <utf8proc.h>

#include <cstdint>

namespace regatta {
namespace {

struct Character {
  std::string_view bytes;
  std::int32_t code;  // Negative for a byte that is not UTF-8.
};

Character Take(std::string_view& text) {
  std::int32_t code = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character{.bytes = text.substr(0, size > 0 ? size : 1), .code = code};
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace

std::string Printable(std::string_view text, std::string_view keep) {
  std::string safe;
  while (!text.empty()) {
    const auto [bytes, code] = Take(text);
    if (code >= 0 &&
        (utf8proc_category(code) != UTF8PROC_CATEGORY_CC || keep.find(bytes) != std::string_view::npos)) {
      safe += bytes;
    } else {
      safe += code == '\n' || code == '\t' ? " " : "�";
    }
  }
  return safe;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += utf8proc_charwidth(Take(text).code);
  return width;
}

std::string Shorten(std::string_view text, int columns) {
  if (DisplayWidth(text) <= columns) return std::string(text);
  std::string head;
  for (int width = 0;;) {
    const Character character = Take(text);
    width += utf8proc_charwidth(character.code);
    if (width >= columns || text.empty()) return head + "…";
    head += character.bytes;
  }
}

}  // namespace regatta
