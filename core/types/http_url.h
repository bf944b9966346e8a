#pragma once

#include <string>
#include <string_view>

namespace regatta {

// The address of a server to send requests to. What an agent checks is what the load generator connects to,
// because both read it here.
struct HttpUrl {
  // Reads http[s]://HOST[:PORT][/PATH]. A user name and a query are refused without being quoted, since
  // either may be a secret.
  explicit HttpUrl(std::string_view text);

  std::string address() const { return host + ":" + std::to_string(port); }

  // Whether the host is `localhost`, `[::1]`, or an IPv4 address in its usual spelling that starts with 127.
  bool loopback() const;

  bool tls = false;
  std::string host;  // In lower case. An IPv6 address has its brackets.
  int port = 0;
  std::string path;
};

// The address of the server's pages as a browser would spell its origin. Throws if it has a path.
std::string ParseWebUrl(std::string_view text);

}  // namespace regatta
