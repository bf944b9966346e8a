#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace regatta {

// Cuts output into lines at carriage returns as well as line feeds, so that each state of a progress bar is
// one. A line comes out as UTF-8, without terminal escapes, backspaces and NULs. One that is too long is
// dropped whole, since a part of it might end within a number.
class LineSplitter {
 public:
  // `final` is false for a line that the next one overwrites.
  using Sink = std::function<void(std::string_view line, bool final)>;

  explicit LineSplitter(Sink sink) : sink_(std::move(sink)) {}

  // Takes the next bytes of the output. They may end in the middle of a line.
  void Read(std::string_view bytes);

 private:
  void EndLine(bool final);

  Sink sink_;
  std::string line_;
  bool too_long_ = false;
  bool after_return_ = false;
};

}  // namespace regatta
