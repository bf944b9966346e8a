#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <cmath>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/text/tqdm_bar.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// Sets a loss from its three parts, or to the first of them that is bad.
void TakeSum(LoggedValues& scores, const std::string& name, const std::vector<std::string_view>& parts) {
  double sum = 0;
  for (const std::string_view part : parts) {
    scores.Take(name, part, part);
    if (!scores.Get(name)) return;
    sum += scores.Get(name).value_or(0);
  }
  if (!parts.empty()) scores.Set(name, sum);
}

// What YOLOv5's train.py prints, and its results.csv, which has scores and no times. An epoch's time comes
// from the mean rate of its finished bar, and is without validation.
class YoloV5Parser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    // The losses are followed by the number of objects and the size of the images.
    static const RE2 kTraining(R"(^ *(\d{1,9})/\d+ +\S+G +((?:\S+ +){3,6})\S+ +\d+: )");
    static const RE2 kValidation(R"(^ *all +\d\S* +\d\S* +(\S+) +(\S+) +(\S+) +(\S+)(?: |$))");
    std::vector<std::string_view> cells(4);
    int number = 0;
    if (std::string_view losses; RE2::PartialMatch(line, kTraining, &number, &losses)) {
      ReadTrainingRow(number, losses, TqdmBar::Find(line));
    } else if (RE2::PartialMatch(line, kValidation, cells.data(), &cells[1], &cells[2], &cells[3])) {
      // A second validation is of the best weights, after the last epoch.
      if (std::exchange(validated_, true) && !unfinished_) return;
      unread_epochs_ |= std::exchange(unfinished_, false);
      for (std::size_t i = 0; const char* name : {"precision", "recall", "map50", "map50_95"})
        scores_.Take(name, line, cells[i++]);
    } else {
      ReadTableRow(line);
    }
  }

  void Finish(v1::Result& result) const override {
    v1::Result epochs = epochs_;
    EndEpoch(epochs);
    result.MergeFrom(epochs);
    scores_.Report(result);
    NoteRuns(result, runs_);
    if (unread_epochs_)
      AddAssumption(result,
                    "An epoch was validated although its bar did not show its end, so its time and its loss "
                    "are left out.");
    if (epochs.epochs().empty())
      FlagMissing(result, "epoch_time", "never appeared: no epoch's bar reached its end");
  }

 private:
  void EndEpoch(v1::Result& epochs) const {
    if (seconds_ > 0) AddEpoch(epochs, number_ - first_number_ + 1, seconds_, scores_);
  }

  void ReadTrainingRow(int number, std::string_view losses, const std::optional<TqdmBar>& bar) {
    if (runs_ == 0 || number < number_ || (number == number_ && validated_ && seconds_ > 0)) {
      ++runs_;
      epochs_ = {};
      scores_ = {};
      seconds_ = 0;
      validated_ = false;
      number_ = number;
      first_number_ = number == 1 ? 1 : 0;  // YOLOv5 counts from 0, and Ultralytics' later models from 1.
    }
    unfinished_ = !bar || bar->done != bar->total;
    if (!bar || unfinished_) return;
    if (number != number_) EndEpoch(epochs_);
    number_ = number;
    seconds_ = static_cast<double>(bar->total) / bar->rate;
    validated_ = false;
    scores_ = {};
    std::vector<std::string_view> parts = absl::StrSplit(losses, ' ', absl::SkipEmpty());
    // Up to version 5, the last of four was the total of the others.
    LoggedValues sums;
    TakeSum(sums, "others", {parts.begin(), parts.end() - 1});
    TakeSum(sums, "last", {parts.back()});
    const double last = sums.Get("last").value_or(0);
    if (parts.size() == 4 && std::abs(sums.Get("others").value_or(0) - last) < 0.005 * last) parts.pop_back();
    TakeSum(scores_, "loss", parts);
  }

  void ReadTableRow(std::string_view line) {
    static const std::map<std::string, std::string> kColumns = {{"metrics/precision", "precision"},
                                                                {"metrics/recall", "recall"},
                                                                {"metrics/mAP_0.5", "map50"},
                                                                {"metrics/mAP_0.5:0.95", "map50_95"}};
    std::vector<std::string_view> cells = absl::StrSplit(line, ',');
    for (std::string_view& cell : cells) cell = absl::StripAsciiWhitespace(cell);
    if (cells.size() > 1 && cells[0] == "epoch" && cells[1].starts_with("train/"))
      header_.assign(cells.begin(), cells.end());
    if (cells.size() != header_.size() || !RE2::FullMatch(cells[0], R"(\d+)")) return;
    std::map<std::string, std::vector<std::string_view>> losses;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      // The cell is passed as the whole line, so that the commas around it are not read as part of the
      // number.
      if (kColumns.contains(header_[i])) scores_.Take(kColumns.at(header_[i]), cells[i], cells[i]);
      if (header_[i].ends_with("_loss"))
        losses[header_[i].starts_with("val/") ? "val_loss" : "loss"].push_back(cells[i]);
    }
    for (const auto& [name, parts] : losses) TakeSum(scores_, name, parts);
  }

  int runs_ = 0;
  int first_number_ = 0;
  bool unfinished_ = false;  // The latest bar has not reached its end.
  bool unread_epochs_ = false;
  int number_ = 0;  // These four are of the latest whole epoch.
  double seconds_ = 0;
  bool validated_ = false;
  LoggedValues scores_;
  v1::Result epochs_;
  std::vector<std::string> header_;
};

const Registration<Format> kYoloV5({.name = "yolov5", .order = 30, .make_parser = MakeParser<YoloV5Parser>});

}  // namespace
}  // namespace regatta
