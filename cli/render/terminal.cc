#include "cli/render/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

#include <array>

#include "system/home.h"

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

Screen Examine(int fd) {
  if (isatty(fd) == 0 || EnvironmentVariable("TERM") == "dumb") return {};
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {.columns = size.ws_col > 0 ? size.ws_col : 80,
          .color = EnvironmentVariable("NO_COLOR").empty(),
          .rows = size.ws_row > 0 ? size.ws_row : 24};
}

}  // namespace

std::string Screen::Paint(std::string_view text, Tone tone) const {
  constexpr std::array kCodes = {"", "1", "2", "36", "32", "33", "31"};
  if (!color || tone == Tone::kPlain || text.empty()) return Printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), Printable(text));
}

Screen StandardOutput() { return Examine(STDOUT_FILENO); }

Screen StandardError() { return Examine(STDERR_FILENO); }

void Print(std::string_view text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

void Say(std::string_view message) { fmt::println(stderr, "{}", Printable(message, "\n")); }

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
