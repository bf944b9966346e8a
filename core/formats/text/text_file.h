#pragma once

#include <string>
#include <string_view>

namespace regatta {

struct TextFile {
  // "results.csv:12", which begins a message about that line.
  std::string Place(int line) const { return name + ":" + std::to_string(line); }

  std::string name;
  std::string text;  // Without a byte order mark, and with every line ended by \n.
};

TextFile MakeTextFile(std::string name, std::string_view bytes);

// Throws, naming the line, unless the file is UTF-8. Logs need not be, since only some of their lines are
// read.
void RequireUtf8(const TextFile& file, std::string_view formats = "CSV or JSON");

}  // namespace regatta
