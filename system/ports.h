#pragma once

namespace regatta {

// Makes the port a free one on loopback, and returns whether it had to change. New ones lie below those that
// the kernel gives outgoing connections, so they tend to stay free.
bool MoveIfTaken(int& port);

inline int FreePort() {
  int port = 0;
  MoveIfTaken(port);
  return port;
}

}  // namespace regatta
