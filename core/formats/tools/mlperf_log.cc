#include "core/formats/tools/mlperf_log.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <cmath>

#include "base/error.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

using nlohmann::json;

constexpr std::size_t kMostEntries = 10'000;
constexpr std::size_t kMostScores = 64;

}  // namespace

bool MlperfRun::IsFollowedBy(const std::string& key, double time) const {
  // Each of a run's processes may log the same event, within moments of the others.
  constexpr double kLongestLag = 300;
  const bool launches =
      key == "run_start" || key == "init_start" || key == "cache_clear" || key == "submission_benchmark";
  return launches && start_ && (stop_ || has_trained_ || time - *start_ > kLongestLag);
}

void MlperfRun::Take(const std::string& key, double time, const json& value, const json& metadata) {
  Epoch unnumbered;
  const json number = metadata.value("epoch_num", json());
  Epoch* epoch = &unnumbered;
  if (number.is_number() && epochs_.size() < kMostEntries) epoch = &epochs_[number.get<double>()];
  if (key.starts_with("epoch_") || key.starts_with("block_") || key.starts_with("eval_") ||
      key == "run_start")
    last_progress_ = time;
  has_trained_ |= start_ && (key == "epoch_stop" || key == "block_stop" || key == "eval_accuracy");
  if (key == "run_start") {
    start_ = start_.value_or(time);
  } else if (key == "run_stop") {
    stop_ = time;
    status_ = metadata.value("status", "");
  } else if (key == "epoch_start") {
    epoch->start = epoch->start.value_or(time);
  } else if (key == "epoch_stop") {
    epoch->stop = time;
  } else if (key == "eval_accuracy") {
    if (number.is_number()) last_evaluated_epoch_ = number.get<double>();
    // Some benchmarks have several scores, such as BBOX and SEGM, or FID and CLIP.
    const json parts = value.is_object() ? value : json{{metadata.value("metric", ""), value}};
    for (const auto& [part, score] : parts.items()) {
      if (last_scores_.size() < kMostScores)
        epoch->scores[absl::AsciiStrToLower(part)] = last_scores_[absl::AsciiStrToLower(part)] =
            score.get<double>();
    }
  } else if (value.is_primitive() && !value.is_null() && facts_.size() < kMostEntries) {
    facts_[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
}

MlperfRun MlperfRun::Successor() const {
  MlperfRun next;
  for (const auto& [key, text] : facts_) {
    if (key.starts_with("submission_")) next.facts_[key] = text;
  }
  return next;
}

std::string MlperfRun::Fact(const std::string& key) const {
  return facts_.contains(key) ? facts_.at(key) : "";
}

// Every benchmark logs its score as `eval_accuracy`, even where that is an error or a loss.
std::string MlperfRun::ScoreName(const std::string& part) const {
  static const RE2 kScoredByLoss("(?i)gpt.*|llama.*|flux.*|deepseek.*");
  const std::string benchmark = Fact("submission_benchmark");
  if (part == "fid") return "val_fid";
  if (!part.empty()) return "val_accuracy_" + part;
  if (benchmark == "rnnt") return "val_word_error_rate";
  return RE2::FullMatch(benchmark, kScoredByLoss) ? "val_loss" : "val_accuracy";
}

// Adds the whole epochs and `epoch_time`. Returns how many epochs were trained, if the log settles that.
std::optional<double> MlperfRun::AddEpochs(v1::Result& result) const {
  std::vector<std::pair<double, const Epoch*>> timed;
  for (const auto& [number, logged] : epochs_) {
    if (logged.start && logged.stop && *logged.stop >= *logged.start) timed.emplace_back(number, &logged);
  }
  if (timed.empty()) return std::nullopt;
  // Some benchmarks put a count of samples where the epoch's number belongs.
  const double beyond_last = last_evaluated_epoch_.value_or(0) - timed.back().first;
  if (beyond_last > 1 || timed.back().first - timed.front().first >= static_cast<double>(timed.size())) {
    AddAssumption(result, "The log's epoch numbers do not count whole epochs, so there is no epoch_time.");
    return std::nullopt;
  }
  // A run may meet its target within an epoch, and then logs that epoch's end there.
  const double last_share = beyond_last > 0 ? beyond_last : 1;
  double seconds = 0;
  for (const auto& [number, logged] : timed) {
    const bool is_part = last_share < 1 && logged == timed.back().second;
    if (is_part && timed.size() > 1) break;
    const double length = logged->stop.value_or(0) - logged->start.value_or(0);
    seconds += length;
    if (is_part) break;
    v1::Epoch& epoch = *result.add_epochs();
    epoch.set_number(result.epochs_size());
    epoch.set_seconds(length);
    for (const auto& [part, score] : logged->scores) (*epoch.mutable_scores())[ScoreName(part)] = score;
  }
  if (seconds <= 0) return std::nullopt;
  SetValue(result, "epoch_time", seconds / (result.epochs().empty() ? last_share : result.epochs_size()),
           "s");
  if (result.epochs().empty()) result.mutable_metrics()->at("epoch_time").set_projected_for("a whole epoch");
  return static_cast<double>(timed.size()) - 1 + last_share;
}

void MlperfRun::Finish(v1::Result& result) const {
  if (!start_) throw Invalid("no MLLOG line has the key run_start");
  const double elapsed = stop_.value_or(last_progress_) - *start_;
  SetValue(result, "total_time", elapsed, "s");
  for (const auto& [part, score] : last_scores_) {
    const std::string name = ScoreName(part);
    const bool is_share = name != "val_loss" && name != "val_fid" && score >= 0 && score <= 1;
    SetValue(result, name, score, is_share ? "fraction" : "");
  }
  const std::optional<double> epochs = AddEpochs(result);
  if (status_ != "success") {
    AddFlag(
        result, "invalid",
        stop_ ? fmt::format("MLPerf's run stopped with the status '{}'", status_) : "the log has no run_stop",
        "Leave the run out, or repeat it.");
    return;
  }
  SetValue(result, "time_to_target", elapsed, "s");
  if (epochs) SetValue(result, "epochs_to_target", *epochs, "count");
}

void MlperfLog::Read(std::string_view line) {
  constexpr std::string_view kMark = ":::MLLOG";
  constexpr std::size_t kMostRuns = 1000;
  const std::size_t mark = line.find(kMark);
  if (mark == std::string_view::npos) return;
  try {
    const json event = json::parse(line.substr(mark + kMark.size()));
    const auto key = event.at("key").get<std::string>();
    const double time = event.at("time_ms").get<double>() / 1000;
    if (runs_.back().IsFollowedBy(key, time)) {
      if (runs_.size() == kMostRuns) throw Invalid("a log may have {} runs", kMostRuns);
      runs_.push_back(runs_.back().Successor());
    }
    runs_.back().Take(key, time, event.at("value"), event.value("metadata", json::object()));
  } catch (const json::exception& error) {
    throw Invalid("a damaged MLLOG line: {}", error.what());
  }
}

std::vector<MlperfRun> MlperfLog::Runs() const {
  return {runs_.begin(), runs_.end() - (runs_.size() > 1 && !runs_.back().started() ? 1 : 0)};
}

}  // namespace regatta
