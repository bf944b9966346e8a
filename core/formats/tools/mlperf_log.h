#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/result.pb.h"

namespace regatta {

// Reads the `:::MLLOG` lines of an MLPerf training run.
class MlperfLog {
 public:
  // Passes over any other line. Throws on one of these that is damaged.
  void Read(std::string_view line);

  // The text of a key such as `submission_platform`. Empty if it never came.
  std::string Fact(const std::string& key) const;

  // `time_to_target` is from run_start to run_stop, so unlike Regatta's own it includes evaluation. A run
  // that did not stop with success has none, and is flagged `invalid`. Throws if no run started.
  void Finish(v1::Result& result) const;

 private:
  struct Epoch {
    std::optional<double> start;
    std::optional<double> stop;
    std::map<std::string, double> scores;
  };

  std::map<std::string, std::string> facts_;
  std::map<double, Epoch> epochs_;  // By the log's number.
  std::map<std::string, double> last_scores_;
  std::optional<double> start_;
  std::optional<double> stop_;
  double last_time_ = 0;
  std::string status_;
};

}  // namespace regatta
