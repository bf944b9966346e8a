#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/standard/load.h"
#include "loadgen/completion.h"
#include "loadgen/load_driver.h"
#include "loadgen/prompt.h"

namespace regatta::loadgen {

// Adds up the requests of one load, and turns them into metrics and flags.
class LoadTally {
 public:
  struct Expectations {
    LatencyLimits limits;
    bool open_loop = false;
    bool full_outputs = true;  // Whether the server was asked to ignore the end of text.
    double shared_tokens = 0;  // Of each prompt, which a server may rightly find in its cache.
  };

  explicit LoadTally(Expectations expected);

  // The message of a fault must already be safe to print.
  void Add(std::size_t number, double due, const Prompt& prompt, const Completion& completion);

  std::int64_t ended() const { return ended_; }

  // As in "3 × HTTP 500: out of memory". Empty if no request failed.
  std::string DescribeFaults() const;

  // At least one request must have been added.
  LoadReport Report(const ClientStrain& strain) const;

 private:
  void AddGaps(const std::vector<float>& gaps);
  void ReportTokens(LoadReport& report) const;
  void ReportPrompts(LoadReport& report) const;
  static void ReportStrain(const ClientStrain& strain, LoadReport& report);

  struct Faults {
    std::int64_t count = 0;
    std::string first;
  };

  Expectations expected_;
  std::vector<RequestTimes> requests_;
  std::int64_t ended_ = 0;
  std::map<std::string, Faults> faults_;  // By metric.

  std::vector<double> gaps_;  // A uniform sample, if there are too many.
  std::uint64_t gaps_seen_ = 0;
  std::mt19937_64 random_{std::random_device()()};

  // Of the requests that succeeded.
  std::int64_t uncounted_ = 0;
  std::int64_t short_ = 0;
  std::int64_t unstreamed_ = 0;
  double asked_tokens_ = 0;
  double output_tokens_ = 0;
  std::int64_t counted_prompts_ = 0;
  double prompt_tokens_ = 0;
  double meant_prompt_tokens_ = 0;
  double cached_tokens_ = 0;
  double unexpected_cached_tokens_ = 0;
};

}  // namespace regatta::loadgen
