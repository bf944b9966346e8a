#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/standard/latency_limits.h"
#include "core/types/params.h"

namespace regatta::loadgen {

// In tokens, with both ends included.
struct LengthRange {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// An open loop if it has a rate, and then the concurrency only caps the requests in flight.
struct LoadSetting {
  std::optional<double> rate;
  std::optional<std::int64_t> concurrency;
};

// The command line that main.cc describes. core/plan/serving.cc says what each parameter means.
struct Options {
  // Throws on anything that the workload does not take.
  explicit Options(std::span<const std::string> arguments);

  std::string url;
  std::vector<std::string> server;  // Its command, in place of a url.
  std::string api;                  // Empty if the url or the data decides.
  std::string model;                // Empty for the first that the server lists.
  std::string key_file;

  LengthRange prompt;
  LengthRange output;
  std::int64_t shared_prefix = 0;
  std::string data;
  bool ignore_eos = true;
  std::optional<std::int64_t> seed;
  std::string point;  // All the parameters, as one text.

  std::vector<LoadSetting> loads;
  bool finds_rate = false;  // Then there is one load, without a rate.
  bool poisson = true;
  LatencyLimits limits;
  std::optional<std::int64_t> requests;
  std::optional<std::int64_t> warmup;
  std::optional<double> seconds;
  std::optional<double> precision;
  std::chrono::nanoseconds request_timeout{};
  std::chrono::nanoseconds startup_timeout{};

 private:
  void ReadParams(const Params& params);
};

}  // namespace regatta::loadgen
