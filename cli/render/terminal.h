#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace regatta {

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kAccent, kGood, kWarning, kBad };

// Where text goes. One that is no terminal gets neither colours nor bars.
struct Screen {
  int columns = 0;  // Zero if it is no terminal.
  bool color = false;
  int rows = 0;

  bool is_terminal() const { return columns > 0; }

  // One line of anybody's text, made safe and coloured.
  std::string Paint(std::string_view text, Tone tone = Tone::kPlain) const;
};

Screen StandardOutput();
Screen StandardError();

// Writes to standard output as it is.
void Print(std::string_view text);
// Writes a message, made safe, and a newline to standard error.
void Say(std::string_view message);

// Replaces invalid UTF-8, and every control character that is not in `keep`, so that text cannot drive a
// terminal.
std::string Printable(std::string_view text, std::string_view keep = "");

// How many columns printable text takes.
int DisplayWidth(std::string_view text);

// Printable text cut to so many columns, with an ellipsis.
std::string Shorten(std::string_view text, int columns);

}  // namespace regatta
