#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/printable.h"

namespace regatta {

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kAccent, kGood, kWarning, kBad };

// Where text goes. One that is no terminal gets neither colours nor bars.
struct Screen {
  int columns = 0;  // Zero if it is no terminal.
  bool color = false;
  int rows = 0;

  bool is_terminal() const { return columns > 0; }

  // Colours one line of text, after replacing any control characters in it.
  std::string Paint(std::string_view text, Tone tone = Tone::kPlain) const;
};

}  // namespace regatta
