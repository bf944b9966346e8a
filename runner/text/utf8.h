#pragma once

#include <utf8proc.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace regatta::runner {

// Takes the first code point off valid UTF-8.
inline std::int32_t TakeCode(std::string_view& text) {
  std::int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(size > 0 ? size : 1);
  return code;
}

inline std::string ToUtf8(std::int32_t code) {
  std::array<std::uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

inline bool IsSpace(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return code == '\t' || code == '\n' || code == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

}  // namespace regatta::runner
