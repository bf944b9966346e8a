#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace regatta::loadgen {

// Why a request failed.
struct Fault {
  enum class Kind : std::uint8_t {
    kConnection,
    kTimeout,
    kOverload,  // HTTP 429 or 503.
    kHttp,      // Any other status but 200.
    kStream,    // An error inside a reply with the status 200.
    kTruncated,
    kMalformed,
    kTooLarge,
  };

  // The metric that counts faults of its kind.
  const char* metric() const {
    constexpr std::array kMetrics = {"errors_connection", "errors_timeout",  "errors_overload",
                                     "errors_http",       "errors_stream",   "errors_truncated",
                                     "errors_malformed",  "errors_too_large"};
    return kMetrics.at(static_cast<std::size_t>(kind));
  }

  Kind kind = Kind::kConnection;
  std::string message;  // It may quote the server, so it is neither short nor safe to print.
};

}  // namespace regatta::loadgen
