#include "runner/text/windows.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/standard/delimited.h"
#include "runner/files/file.h"
#include "runner/text/utf8.h"

namespace regatta::runner {

std::vector<std::string> SplitDocuments(const std::string& text) {
  std::vector<std::string> documents;
  bool within = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view content = Trim(line);
    if (!content.empty()) (within ? documents.back() += '\n' : documents.emplace_back()) += content;
    within = !content.empty();
  }
  return documents;
}

double CountWords(std::string_view text) {
  double words = 0;
  for (bool after_space = true; !text.empty();) {
    const bool space = IsSpace(TakeCode(text));
    if (std::exchange(after_space, space) && !space) ++words;
  }
  return words;
}

std::vector<Window> CutIntoWindows(const Tokens& document, std::int64_t size, std::int64_t stride) {
  const std::int64_t length = std::ssize(document);
  std::vector<Window> windows;
  for (std::int64_t start = 0, covered = 0; covered < length; start += stride) {
    const std::int64_t end = std::min(start + size, length);
    windows.push_back(
        {.tokens = {document.begin() + start, document.begin() + end},
         .share = static_cast<double>(end - std::exchange(covered, end)) / static_cast<double>(length)});
  }
  return windows;
}

}  // namespace regatta::runner
