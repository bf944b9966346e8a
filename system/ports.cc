#include "system/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <random>
#include <thread>

#include "system/files.h"

namespace regatta {
namespace {

bool IsFree(int port) {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return port != 0 && bind(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

bool MoveIfTaken(int& port) {
  constexpr int kTries = 100;
  // A program that was just killed, or a child that it was starting, may hold its port a moment longer.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (port != 0 && !IsFree(port) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::random_device random;
  for (int tried = 0; tried < kTries; ++tried) {
    if (IsFree(port)) return tried > 0;
    port = std::uniform_int_distribution(15000, 32000)(random);
  }
  throw SystemError("find a free port on loopback");
}

}  // namespace regatta
