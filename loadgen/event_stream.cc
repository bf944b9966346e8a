#include "loadgen/event_stream.h"

#include <algorithm>
#include <utility>

namespace regatta::loadgen {

bool EventStream::Read(std::string_view bytes, const Handler& handler) {
  while (!bytes.empty()) {
    if (std::exchange(after_return_, false) && bytes.front() == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const std::string_view up_to_feed = bytes.substr(0, bytes.find('\n'));
    const std::string_view line = up_to_feed.substr(0, up_to_feed.find('\r'));
    if (data_.size() + partial_line_.size() + line.size() > kLargestEvent) return false;
    if (line.size() == bytes.size()) {
      partial_line_ += line;
      break;
    }
    after_return_ = bytes[line.size()] == '\r';
    ReadLine(partial_line_.empty() ? line : std::string_view(partial_line_ += line), handler);
    partial_line_.clear();
    bytes.remove_prefix(line.size() + 1);
  }
  return true;
}

void EventStream::ReadLine(std::string_view line, const Handler& handler) {
  if (line.empty()) {
    if (!data_.empty() || is_error_) handler(data_, is_error_);
    data_.clear();
    is_error_ = false;
    return;
  }
  const std::string_view field = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);

  is_error_ |= field == "error" || (field == "event" && value == "error");
  if (field != "data" && field != "error") return;
  if (!data_.empty()) data_ += '\n';
  data_ += value;
}

}  // namespace regatta::loadgen
