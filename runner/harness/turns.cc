#include "runner/harness/turns.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "runner/harness/failure.h"

namespace regatta::runner {

TurnReader::TurnReader(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Failure(kBadInput, "cannot read turns from ", path);
}

TurnReader::~TurnReader() { close(descriptor_); }

// A std::ifstream will not do: that of libc++ waits until it has filled its whole buffer.
bool TurnReader::Await() const {
  char letter = 0;
  while (read(descriptor_, &letter, 1) < 0 && errno == EINTR) {
  }
  return letter == 't';
}

}  // namespace regatta::runner
