#pragma once

#include <string>
#include <string_view>

namespace regatta {

// Replaces invalid UTF-8, and every control character that is not in `keep`, so that text cannot drive a
// terminal.
std::string Printable(std::string_view text, std::string_view keep = "");

// How many columns printable text takes.
int DisplayWidth(std::string_view text);

// Printable text cut to so many columns, with an ellipsis.
std::string Shorten(std::string_view text, int columns);

}  // namespace regatta
