#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner/text/tokenizer.h"

namespace regatta::runner {

// Documents are separated by blank lines.
std::vector<std::string> SplitDocuments(const std::string& text);

// Words are separated by white space.
double CountWords(std::string_view text);

struct Window {
  Tokens tokens;
  // The share of the document that no earlier window covered. Overlap is computed twice and counted once.
  double share = 0;
};

// Windows of up to `size` tokens that start `stride` apart, until one reaches the end. `stride` is at most
// `size`.
std::vector<Window> CutIntoWindows(const Tokens& document, std::int64_t size, std::int64_t stride);

}  // namespace regatta::runner
