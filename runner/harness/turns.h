#pragma once

#include <string>

namespace regatta::runner {

// The FIFO through which one side of an A/B run is given its turns, one byte at a time.
class TurnReader {
 public:
  explicit TurnReader(const std::string& path);
  TurnReader(const TurnReader&) = delete;
  ~TurnReader();

  // Blocks until the next byte comes, and returns whether it is another turn.
  bool Await() const;

 private:
  int descriptor_;
};

}  // namespace regatta::runner
