#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/result.pb.h"

namespace regatta {

// The `:::MLLOG` events of one MLPerf training run.
class MlperfRun {
 public:
  // Whether the event shows that this run is over and another has been launched.
  bool IsFollowedBy(const std::string& key, double time) const;

  void Take(const std::string& key, double time, const nlohmann::json& value, const nlohmann::json& metadata);

  // A run that starts with this one's facts, since a relaunch may not log them again.
  MlperfRun Successor() const;

  bool started() const { return start_.has_value(); }

  // The text of a key such as `submission_platform`. Empty if it never came.
  std::string Fact(const std::string& key) const;

  // `time_to_target` is from run_start to run_stop, so unlike Regatta's own it includes evaluation. A run
  // that did not stop with success has none, and is flagged `invalid`. Throws if it never started.
  void Finish(v1::Result& result) const;

 private:
  using Scores = std::map<std::string, double>;

  struct Epoch {
    std::optional<double> start;
    std::optional<double> stop;
    Scores scores;
  };

  std::string ScoreName(const std::string& part) const;
  std::optional<double> AddEpochs(v1::Result& result) const;

  std::map<std::string, std::string> facts_;
  std::map<double, Epoch> epochs_;  // By the log's number.
  Scores last_scores_;              // By the name of their part, which is empty if there is only one.
  std::optional<double> last_evaluated_epoch_;
  std::optional<double> start_;
  std::optional<double> stop_;
  double last_progress_ = 0;
  bool has_trained_ = false;
  std::string status_;
};

// Splits a log into its runs. The logger appends, so a run that died and its relaunch may share a file.
class MlperfLog {
 public:
  // Ignores any other line. Throws on one of these that is damaged.
  void Read(std::string_view line);

  // Those that started or, if none did, one that did not.
  std::vector<MlperfRun> Runs() const;

 private:
  std::vector<MlperfRun> runs_{1};
};

}  // namespace regatta
