#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/standard/latency_limits.h"
#include "runner/harness/description.h"

namespace regatta::runner {

using Seconds = std::chrono::duration<double>;

// The values of a workload's parameters. Reading one that is absent or malformed throws.
class Params {
 public:
  void Set(const std::string& name, std::string value) { values_[name] = std::move(value); }

  // Fills in defaults, and refuses what the workload does not take. The server has checked all this, with
  // more helpful words, unless the runner was started by hand.
  void Complete(const Description& description);

  // Whether it is set to this.
  bool Is(const std::string& name, const std::string& word) const { return Has(name) && Word(name) == word; }
  bool Has(const std::string& name) const { return values_.contains(name); }
  const std::string& Word(const std::string& name) const;
  double Number(const std::string& name) const;
  std::int64_t Integer(const std::string& name) const { return static_cast<std::int64_t>(Number(name)); }
  const std::map<std::string, std::string>& all() const { return values_; }

 private:
  std::map<std::string, std::string> values_;
};

struct Target {
  std::string metric;
  std::string comparison;
  double value = 0;

  bool MetBy(double score) const;
};

// The requests that a workload with a `rate` is to serve.
struct OpenLoop {
  // Absent if the parameters have no rate.
  static std::optional<OpenLoop> Of(const Params& params);

  std::optional<double> rate;  // Absent means the highest that keeps the limits.
  std::string rate_text;
  LatencyLimits limits;
  std::optional<std::int64_t> requests;
  Seconds max_wait{};  // For a batch to fill, from when its first request was due.
  std::uint64_t seed = 0;
};

struct Stopping {
  std::optional<Seconds> duration;
  std::optional<double> precision;
  std::optional<Target> until;
  std::optional<OpenLoop> load;
  // For a trial of `mode=tuned`: even training on real data is measured for a time, and without latencies.
  bool rate_only = false;

  // The most time that a workload without epochs is measured for.
  Seconds budget() const { return duration.value_or(std::chrono::seconds(10)); }
};

// The arguments of `run`, which entry.h lists.
struct Request {
  explicit Request(std::span<const std::string> arguments);

  std::string workload;
  Params params;
  std::string device;  // Empty means the best.
  std::optional<int> cpus;
  std::optional<double> memory;  // The bytes that the host has to spare.
  std::string cache = "regatta-cache";
  std::string save;  // Where trained weights go. A job cannot set it, since it could write anywhere.
  bool profile = false;
  std::string turns;  // A FIFO with a `t` for each turn, and then anything else. Empty if it runs alone.
  Stopping stopping;
  std::string part;      // Of a health check: `devices` or `links`. Empty means both.
  std::string tuned_as;  // The strategy that `mode=tuned` takes without choosing. Empty if it chooses.
};

}  // namespace regatta::runner
