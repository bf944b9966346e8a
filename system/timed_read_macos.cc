#include <sys/socket.h>

#include <cerrno>

#include "system/timed_read.h"

namespace regatta {

void NoteArrivalTimes(int /*socket*/) {}

TimedRead ReadWithTime(int socket, std::span<char> buffer) {
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0) return {.error = errno};
  return {.count = static_cast<std::size_t>(count), .arrived = std::chrono::steady_clock::now()};
}

}  // namespace regatta
