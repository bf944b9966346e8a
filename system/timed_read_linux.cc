#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "system/timed_read.h"

namespace regatta {

void NoteArrivalTimes(int socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
}

TimedRead ReadWithTime(int socket, std::span<char> buffer) {
  iovec bytes{.iov_base = buffer.data(), .iov_len = buffer.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
  msghdr message{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT);
  if (count < 0) return {.error = errno};

  // The kernel's time is that of the wall clock, so only the packet's age is taken from it.
  const auto wall = std::chrono::system_clock::now().time_since_epoch();
  TimedRead read{.count = static_cast<std::size_t>(count), .arrived = std::chrono::steady_clock::now()};
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_TIMESTAMPNS) return read;
  timespec stamp{};
  std::memcpy(&stamp, CMSG_DATA(header), sizeof stamp);
  const auto age = wall - std::chrono::seconds(stamp.tv_sec) - std::chrono::nanoseconds(stamp.tv_nsec);
  // Any other age means that the wall clock was set in between.
  if (age.count() > 0 && age < std::chrono::seconds(1)) read.arrived -= age;
  return read;
}

}  // namespace regatta
