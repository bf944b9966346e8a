#pragma once

#include <chrono>
#include <cstddef>
#include <span>

namespace regatta {

struct TimedRead {
  std::size_t count = 0;  // Zero without an error means the end of the stream.
  int error = 0;
  // When the last of the bytes reached this machine, however late they were read. Where the kernel does not
  // say, it is the time of the read.
  std::chrono::steady_clock::time_point arrived;
};

// Asks the kernel to note when each packet of a TCP socket arrives. Only Linux does.
void NoteArrivalTimes(int socket);

// Reads what is there, and does not wait.
TimedRead ReadWithTime(int socket, std::span<char> buffer);

}  // namespace regatta
