#include "core/formats/tools/mlperf_log.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

using nlohmann::json;

constexpr std::string_view kMark = ":::MLLOG";
constexpr std::size_t kMostEntries = 10'000;

// Some benchmarks have several scores, such as BBOX and SEGM.
std::map<std::string, double> Scores(const json& value) {
  if (!value.is_object()) return {{"val_accuracy", value.get<double>()}};
  std::map<std::string, double> scores;
  for (const auto& [name, score] : value.items())
    scores["val_accuracy_" + absl::AsciiStrToLower(name)] = score.get<double>();
  return scores;
}

}  // namespace

void MlperfLog::Read(std::string_view line) {
  const std::size_t mark = line.find(kMark);
  if (mark == std::string_view::npos) return;
  try {
    const json event = json::parse(line.substr(mark + kMark.size()));
    const auto key = event.at("key").get<std::string>();
    const double time = last_time_ = event.at("time_ms").get<double>() / 1000;
    const json& value = event.at("value");
    const json metadata = event.value("metadata", json::object());
    Epoch unnumbered;
    const json number = metadata.value("epoch_num", json());
    Epoch* epoch = &unnumbered;
    if (number.is_number() && epochs_.size() < kMostEntries) epoch = &epochs_[number.get<double>()];
    // Each of a run's processes may log the same event.
    if (key == "run_start") {
      if (stop_) throw Invalid("a second run starts here, and a log holds one");
      start_ = start_.value_or(time);
    } else if (key == "run_stop") {
      stop_ = time;
      status_ = metadata.value("status", "");
    } else if (key == "epoch_start") {
      epoch->start = epoch->start.value_or(time);
    } else if (key == "epoch_stop") {
      epoch->stop = time;
    } else if (key == "eval_accuracy") {
      epoch->scores = last_scores_ = Scores(value);
    } else if (value.is_primitive() && !value.is_null() && facts_.size() < kMostEntries) {
      facts_[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  } catch (const json::exception& error) {
    throw Invalid("a damaged MLLOG line: {}", error.what());
  }
}

std::string MlperfLog::Fact(const std::string& key) const {
  return facts_.contains(key) ? facts_.at(key) : "";
}

void MlperfLog::Finish(v1::Result& result) const {
  if (!start_) throw Invalid("no MLLOG line has the key run_start");
  const double elapsed = stop_.value_or(last_time_) - *start_;
  SetValue(result, "total_time", elapsed, "s");
  for (const auto& [name, score] : last_scores_)
    SetValue(result, name, score, score >= 0 && score <= 1 ? "fraction" : "");
  double trained = 0;
  for (const auto& [number, logged] : epochs_) {
    if (!logged.start || !logged.stop) continue;
    v1::Epoch& epoch = *result.add_epochs();
    epoch.set_number(result.epochs_size());
    epoch.set_seconds(*logged.stop - *logged.start);
    epoch.mutable_scores()->insert(logged.scores.begin(), logged.scores.end());
    trained += epoch.seconds();
  }
  if (trained > 0) SetValue(result, "epoch_time", trained / result.epochs_size(), "s");
  if (status_ != "success") {
    AddFlag(
        result, "invalid",
        stop_ ? fmt::format("MLPerf's run stopped with the status '{}'", status_) : "the log has no run_stop",
        "Leave the run out, or repeat it.");
    return;
  }
  SetValue(result, "time_to_target", elapsed, "s");
  if (trained > 0) SetValue(result, "epochs_to_target", result.epochs_size(), "count");
}

}  // namespace regatta
