#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace regatta::loadgen {

// Splits a stream of server-sent events, whose bytes may be cut anywhere.
class EventStream {
 public:
  static constexpr std::size_t kLargestEvent = 256 << 10;

  // `is_error` is set for an event named `error`, and for the `error:` lines of older llama.cpp servers.
  using Handler = std::function<void(std::string_view data, bool is_error)>;

  // Calls `handler` for each event that these bytes complete. Returns false if an event is too large.
  bool Read(std::string_view bytes, const Handler& handler);

  // Passes on a last event that has whole lines, but no blank line after it.
  void Finish(const Handler& handler) { ReadLine("", handler); }

 private:
  void ReadLine(std::string_view line, const Handler& handler);

  std::string partial_line_;
  std::string data_;
  bool is_error_ = false;
  bool after_return_ = false;  // The last byte was a CR, which an LF may follow.
};

}  // namespace regatta::loadgen
