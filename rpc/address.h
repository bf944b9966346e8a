#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

inline constexpr int kDefaultPort = 7470;
inline constexpr int kDefaultMetricsPort = 7471;

// Both ends ping a silent connection this often, and give up on it after as long again.
inline constexpr std::chrono::milliseconds kKeepalive = std::chrono::seconds(10);

struct Address {
  // Reads HOST:PORT, with an IPv6 address in brackets. `tls://` in front asks for TLS on loopback too.
  explicit Address(std::string_view text);

  bool loopback() const;
  bool wildcard() const { return host == "0.0.0.0" || host == "[::]"; }
  std::string text() const { return host + ":" + std::to_string(port); }

  std::string host;
  int port = 0;
  bool tls = false;  // Always, beyond loopback.
};

// Reads addresses with commas between them, those of servers that share a database.
std::vector<Address> ParseAddresses(std::string_view text);
std::string JoinAddresses(const std::vector<Address>& addresses);

}  // namespace regatta
