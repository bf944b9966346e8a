// turns FIFO
//
// Exits with 0 if the reader takes each byte as it comes. One that waits for more is ended by the alarm.

#include "runner/harness/turns.h"

#include <fcntl.h>
#include <unistd.h>

#include <version>

#ifndef _LIBCPP_VERSION
#error "This check is for libc++."
#endif

int main(int /*argc*/, char** argv) {
  alarm(10);
  const int writer = open(argv[1], O_RDWR);
  const regatta::runner::TurnReader reader(argv[1]);
  const auto is_turn = [&](const char* letter) { return write(writer, letter, 1) == 1 && reader.Await(); };
  return is_turn("t") && !is_turn(".") ? 0 : 1;
}
