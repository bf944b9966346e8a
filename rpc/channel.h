#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

namespace grpc {
class Channel;
}

namespace regatta {

inline constexpr int kDefaultPort = 7470;
inline constexpr int kDefaultMetricsPort = 7471;

// Both ends ping a silent connection this often, and give up on it after as long again.
inline constexpr std::chrono::milliseconds kKeepalive = std::chrono::seconds(10);

// Throws unless the address is HOST:PORT on this machine. Connections are neither encrypted nor
// authenticated.
void RequireLoopback(std::string_view address);

// A channel with a connection of its own, so that it inherits no earlier channel's backoff.
std::shared_ptr<grpc::Channel> Dial(const std::string& address);

}  // namespace regatta
