#pragma once

#include <string_view>

#include "present/text/screen.h"

namespace regatta {

Screen StandardOutput();
Screen StandardError();

// Writes to standard output as it is.
void Print(std::string_view text);
// Writes a message, made safe, and a newline to standard error.
void PrintMessage(std::string_view message);

}  // namespace regatta
