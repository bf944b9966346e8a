#include "core/formats/text/line_splitter.h"

#include <re2/re2.h>

#include "base/utf8.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

std::string PlainText(std::string_view bytes) {
  static const RE2 kNoise(R"(\x1b\[[0-9;?]*[A-Za-z]|[\x00\x08])");
  std::string text;
  while (!bytes.empty()) {
    const std::size_t valid = utf8_range::SpanStructurallyValid(bytes);
    text += bytes.substr(0, valid);
    if (valid < bytes.size()) text += "\uFFFD";
    bytes.remove_prefix(std::min(valid + 1, bytes.size()));
  }
  RE2::GlobalReplace(&text, kNoise, "");
  return text;
}

}  // namespace

void LineSplitter::Read(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n') {
      EndLine(/*final=*/true);
    } else if (byte == '\r') {
      after_return_ = true;  // What it means depends on whether a line feed follows.
    } else {
      if (after_return_) EndLine(/*final=*/false);
      too_long_ |= line_.size() == limits::kLogLineBytes;
      if (!too_long_) line_ += byte;
    }
  }
}

void LineSplitter::EndLine(bool final) {
  if (!too_long_ && !line_.empty()) sink_(PlainText(line_), final);
  line_.clear();
  too_long_ = after_return_ = false;
}

}  // namespace regatta
