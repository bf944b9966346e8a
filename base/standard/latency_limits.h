#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// A limit on a percentile of requests' times, such as `ttft_p99<2s`. A time equal to the limit keeps it.
struct LatencyLimit {
  std::string time;  // `ttft`, `tpot` or `latency`.
  int percent = 0;
  double seconds = 0;

  std::string metric() const { return time + "_p" + std::to_string(percent); }
};

using LatencyLimits = std::vector<LatencyLimit>;

// Reads limits with commas between them, and sorts them. Empty text has none. Throws std::invalid_argument,
// with a message for the user.
LatencyLimits ParseLatencyLimits(std::string_view text);

// The one spelling of these limits, which ParseLatencyLimits reads.
std::string FormatLatencyLimits(const LatencyLimits& limits);

// "250ms" or "1.5s", with up to this many digits.
std::string FormatLatency(double seconds, int digits = 3);

// A percentile needs one request beyond it, so p99 needs 100.
std::int64_t FewestRequests(const LatencyLimit& limit);
std::int64_t FewestRequests(const LatencyLimits& limits);

}  // namespace regatta
