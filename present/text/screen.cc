#include "present/text/screen.h"

#include <fmt/format.h>

#include <array>

namespace regatta {

std::string Screen::Paint(std::string_view text, Tone tone) const {
  constexpr std::array kCodes = {"", "1", "2", "36", "32", "33", "31"};
  if (!color || tone == Tone::kPlain || text.empty()) return Printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), Printable(text));
}

}  // namespace regatta
