#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/standard/latency_limits.h"

// A load is a stream of requests at one rate or one concurrency. Every time here is in seconds.

namespace regatta {

inline constexpr std::int64_t kMostRequestsOfALoad = 200'000;

// When each request of an open loop is due. The first is due at 0. Poisson arrivals are scaled so that the
// mean gap is exactly 1 / rate, and the same seed gives the same pattern at every rate.
std::vector<double> ArrivalTimes(std::int64_t count, double rate, bool poisson, std::uint64_t seed);

// How many requests an open loop sends if the user names no number. It lasts for `duration` or, without one,
// long enough for the queue to settle when a request takes `typical_latency`.
std::int64_t RequestsAtRate(double rate, std::optional<double> duration, double typical_latency,
                            const LatencyLimits& limits);

// What became of one request. Its times count from when it was due, and not from when it was sent.
struct RequestTimes {
  double due = 0;  // From the start of the load.
  bool succeeded = false;
  double latency = 0;  // Until it succeeded or failed.
  std::optional<double> ttft;
  std::optional<double> tpot;
};

struct LoadMetric {
  std::string name;
  double value = 0;
  std::string unit;
};

struct LoadFlag {
  std::string name;
  std::string detail;
  std::string remedy;
};

// What one load showed. Load in result.proto says more about most fields.
struct LoadReport {
  std::map<std::string, std::string> params;
  std::vector<LoadMetric> metrics;
  std::vector<LoadFlag> flags;
  std::map<std::string, std::vector<double>> times;  // Of the requests that succeeded, by distribution.
  LatencyLimits limits;
  std::optional<bool> within_limits;  // Absent without limits.
  std::string why_missed;
  bool best = false;
  bool is_last = false;  // The server failed, so that no more loads can follow.

  std::int64_t requests = 0;
  std::int64_t succeeded = 0;
  double seconds = 0;  // From its start to the end of its last request that succeeded.
  double median_latency = 0;
  double confidence = 0;  // That a much longer load would keep each limit too, if this one kept them.
};

// `requests` are in the order in which they were due, and there is at least one. A failed request is in no
// distribution, but counts against every limit. An open loop also misses the limits if its queue keeps
// growing, since a longer load then would.
LoadReport SummarizeLoad(std::span<const RequestTimes> requests, const LatencyLimits& limits, bool open_loop);

// The smallest value that this share of the values do not exceed. There must be at least one.
double Percentile(std::vector<double> values, int percent);

}  // namespace regatta
