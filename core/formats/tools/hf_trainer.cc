#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "core/formats/common/format.h"
#include "core/formats/text/json_items.h"
#include "core/formats/text/tqdm_bar.h"
#include "core/formats/tools/hf_summary.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

using nlohmann::json;

// The runs of a trainer_state.json. Its history goes on from one call of `train` to the next.
std::vector<TrainerRun> ReadTrainerState(const TextFile& file) {
  std::vector<TrainerRun> runs(1);
  double first_step = 0;
  ForEachItem(file, "log_history", [&](const json& state, const json& entry) {
    if (runs.back().has_summary() && (entry.contains("loss") || entry.contains("train_runtime")))
      runs.emplace_back();
    TrainerRun& run = runs.back();
    for (const auto& [key, value] : entry.items()) {
      const std::string text = value.dump();
      if (value.is_primitive() && (key != "epoch" || !run.has_summary())) run.Take(key, text, text);
    }
    if (!entry.contains("train_runtime")) return;
    const double step = entry.value("step", state.value("global_step", 0.0));
    const double planned = runs.size() == 1 && state.value("global_step", 0.0) == step
                               ? state.value("max_steps", step)
                               : run.PlannedSteps().value_or(step);
    run.steps = {.first = std::exchange(first_step, step), .last = step, .planned = std::max(planned, step)};
    run.start_is_known = runs.size() > 1;
  });
  return runs;
}

// The states of a progress bar since it began.
struct BarHistory {
  // A resumed bar jumps to the checkpoint's step at once, which is far more than its later pace could bring.
  bool JumpedAtFirst() const {
    const double pace = static_cast<double>(last.done - first.done) / (last.elapsed - first.elapsed + 1);
    return last.elapsed > first.elapsed + 1 &&
           static_cast<double>(first.done - 1) > 3 * pace * (first.elapsed + 1);
  }

  TqdmBar first;
  TqdmBar last;
};

// The dictionaries that Hugging Face's Trainer logs, its progress bar, the rounder tables of its
// `log_metrics`, which only fill gaps, and a trainer_state.json that is printed whole.
class HfTrainerParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    static const RE2 kResumed(R"(Continuing training from global step (\d{1,15}))");
    static const RE2 kRow(R"(^ +(\w+) += +(\S+)\s*$)");
    if (ReadIndentedJson(line)) return;
    if (double step = 0; RE2::PartialMatch(line, kResumed, &step)) resumed_at_ = step;
    if (const std::optional<TqdmBar> bar = TqdmBar::Find(line)) ReadBar(*bar);
    ReadDictionary(line);
    std::string key;
    std::string_view value;
    if (RE2::PartialMatch(line, kRow, &key, &value) && !logged_keys_.contains(key))
      run_.Take(key, line, value);
  }

  void Finish(v1::Result& result) const override {
    TrainerRun run = run_;
    if (!run.steps) FindSteps(run);
    run.Report(result);
    NoteRuns(result, runs_);
  }

 private:
  static constexpr std::size_t kMostKept = 256;

  // Gathers the lines of a printed JSON file. Returns whether the line was one.
  bool ReadIndentedJson(std::string_view line) {
    constexpr std::size_t kLargest = 16 << 20;
    if (line == "{") json_ = "";
    if (!json_ || json_->size() > kLargest || !(line.starts_with(' ') || line == "{" || line == "}")) {
      json_.reset();
      return false;
    }
    *json_ += std::string(line) + "\n";
    if (line != "}") return true;
    std::string text = std::exchange(json_, std::nullopt).value_or("");
    if (text.find("\"log_history\"") == std::string::npos) {
      // The results that `save_metrics` writes have the keys of a logged dictionary.
      std::ranges::replace(text, '\n', ' ');
      if (text.find("_runtime\"") != std::string::npos) ReadDictionary(text);
      return true;
    }
    try {
      const std::vector<TrainerRun> runs = ReadTrainerState({"trainer_state.json", text});
      run_ = runs.back();
      runs_ = static_cast<int>(runs.size());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the missing throughput is flagged.
    }
    return true;
  }

  // Evaluation draws bars too, so they are kept apart by their length, and only ever go forward.
  void ReadBar(const TqdmBar& bar) {
    if (closed_ && bar.total == closed_->total && bar.done == closed_->done) return;
    closed_.reset();
    if (bars_.size() >= kMostKept && !bars_.contains(bar.total)) return;
    TqdmBar& last = bars_.try_emplace(bar.total, BarHistory{bar, bar}).first->second.last;
    if (bar.done >= last.done && bar.elapsed >= last.elapsed) last = bar;
  }

  void ReadDictionary(std::string_view line) {
    static const RE2 kEntry(R"([{ ]['"](\w+)['"]: ['"]?([^,'"} ]+))");
    static const RE2 kOfTraining(R"(['"](?:loss|train_runtime)['"]: )");
    const bool trains = RE2::PartialMatch(line, kOfTraining);
    if (trains && run_.has_summary() && !RepeatsSummary(line)) {
      ++runs_;
      run_ = {};
      logged_keys_.clear();
    }
    const bool had_summary = run_.has_summary();
    std::string key;
    std::string_view value;
    for (std::string_view rest = line; RE2::FindAndConsume(&rest, kEntry, &key, &value);) {
      if (key == "epoch" && had_summary) continue;
      run_.Take(key, line, value);
      if (logged_keys_.size() < kMostKept) logged_keys_.insert(key);
    }
    if (had_summary || !run_.has_summary()) return;
    closed_ = FindSteps(run_);
    bars_.clear();
    resumed_at_.reset();
  }

  // A script may print the summary again, and each of several processes may print its own.
  bool RepeatsSummary(std::string_view line) const {
    static const RE2 kRuntime(R"(['"]train_runtime['"]: ['"]?([\d.e+]+))");
    double seconds = 0;
    return RE2::PartialMatch(line, kRuntime, &seconds) && bars_.empty() &&
           std::abs(seconds - run_.summary.Get("train_runtime").value_or(0)) < 0.01 * seconds;
  }

  // Sets the run's steps from the bar that is as long as its plan, and returns that bar.
  std::optional<TqdmBar> FindSteps(TrainerRun& run) const {
    const std::optional<double> planned = run.PlannedSteps();
    if (!planned) return std::nullopt;
    // The rate was rounded to three decimals, or to four digits.
    const double tolerance =
        (0.002 * *planned) + (0.0005 * run.summary.Get("train_runtime").value_or(0)) + 0.5;
    const BarHistory* best = nullptr;
    for (const auto& [total, bar] : bars_) {
      if (std::abs(static_cast<double>(total) - *planned) <= tolerance &&
          (!best || bar.last.elapsed > best->last.elapsed))
        best = &bar;
    }
    run.start_is_known = resumed_at_ || best != nullptr;
    if (best == nullptr) {
      if (resumed_at_)
        run.steps = {.first = *resumed_at_, .last = std::round(*planned), .planned = std::round(*planned)};
      return std::nullopt;
    }
    run.steps = {
        .first = resumed_at_.value_or(best->JumpedAtFirst() ? static_cast<double>(best->first.done - 1) : 0),
        .last = static_cast<double>(best->last.done),
        .planned = static_cast<double>(best->last.total)};
    return best->last;
  }

  TrainerRun run_;
  int runs_ = 1;
  std::set<std::string> logged_keys_;
  std::map<std::int64_t, BarHistory> bars_;  // By their length.
  std::optional<TqdmBar> closed_;  // The last run's bar, which is drawn once more after its summary.
  std::optional<double> resumed_at_;
  std::optional<std::string> json_;
};

void ImportTrainerState(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  for (const TrainerRun& each : ReadTrainerState(file)) {
    v1::Result& result = *AddRun(archive, "", "hf-trainer").mutable_result();
    each.Report(result);
    if (result.metrics().empty()) throw Invalid("{}: its log_history has no loss, score or time", file.name);
  }
}

const Registration<Format> kHfTrainer({.name = "hf-trainer",
                                       .order = 20,
                                       .make_parser = MakeParser<HfTrainerParser>,
                                       .signature = R"(\A\s*\{(?s:.)*"log_history"\s*:)",
                                       .read = ImportTrainerState});

}  // namespace

}  // namespace regatta
