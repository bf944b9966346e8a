#include <fmt/format.h>
#include <re2/re2.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

struct KerasBar {
  std::string steps;
  int seconds = 0;
  bool validated = false;
  LoggedValues scores;
};

// Absent unless the line is a whole epoch's bar. `predict` draws one without scores.
std::optional<KerasBar> ReadFinishedBar(std::string_view line) {
  static const RE2 kLast(R"((\d{1,15})/(\d{1,15}) (?:\S+ )?(?:- )?(\d{1,9})s[ ,])");
  static const RE2 kWithoutSteps(R"(^(?: - )?(\d{1,9})s - )");  // verbose=2, before Keras joined TensorFlow.
  static const RE2 kScore(R"( - (\w+): (\S+))");
  static const RE2 kStepTime(R"( (\d{1,9})(s|ms|us)/step)");
  static const RE2 kClock(R"(\d:\d\d:\d\d)");
  KerasBar bar;
  double done = 0;
  const bool has_steps = RE2::PartialMatch(line, kLast, &done, &bar.steps, &bar.seconds);
  if (has_steps ? fmt::format("{:.0f}", done) != bar.steps
                : !RE2::PartialMatch(line, kWithoutSteps, &bar.seconds))
    return std::nullopt;
  if (!RE2::PartialMatch(line, kScore)) return std::nullopt;
  // Before it validates, Keras 3 ends its bar with the time that is left, which is `0s`. A callback's or
  // another program's message may end that line, which would otherwise be overwritten.
  double step = 0;
  std::string unit;
  const bool took_longer =
      RE2::PartialMatch(line, kStepTime, &step, &unit) && done * step * DescribeUnit(unit).factor > 1.5;
  if (bar.seconds == 0 && (took_longer || RE2::PartialMatch(line, kClock))) return std::nullopt;
  std::string name;
  std::string_view value;
  for (std::string_view rest = line; RE2::FindAndConsume(&rest, kScore, &name, &value);) {
    bar.validated |= name.starts_with("val_");
    if (name != "lr" && name != "learning_rate")
      bar.scores.Take(name.ends_with("acc") ? name + "uracy" : name, line, value);
  }
  return bar;
}

// Whether a second bar is the epoch's real one, and not that of a later `evaluate`.
bool Replaces(const KerasBar& second, const KerasBar& first) {
  return !first.validated &&
         (second.validated || (second.steps == first.steps && first.seconds == 0 && second.seconds > 0));
}

// What `fit` prints in Keras 2 and 3, with verbose=1 or 2. An epoch's time is in whole seconds, and includes
// its validation.
class KerasParser final : public LogParser {
 public:
  void Read(std::string_view line, bool final) override {
    static const RE2 kHeading(R"(^Epoch (\d{1,9})/(\d{1,9}))");
    static const RE2 kUnfinished(R"(^ *\d+/(\d{1,15}) .* - \w+: )");
    int number = 0;
    int planned = 0;
    if (RE2::PartialMatch(line, kHeading, &number, &planned)) {
      StartEpoch(number, planned);
    } else if (const std::optional<KerasBar> bar =
                   final && number_ > 0 ? ReadFinishedBar(line) : std::nullopt) {
      // A callback may evaluate within an epoch, over another number of steps.
      const bool is_training = steps_.empty() || bar->steps == steps_ || bar->validated;
      if (is_training && (!bar_ || Replaces(*bar, *bar_))) bar_ = bar;
    } else if (number_ > 0 && steps_.empty() && !bar_) {
      RE2::PartialMatch(line, kUnfinished, &steps_);
    }
  }

  void Finish(v1::Result& result) const override {
    constexpr double kCoarseBelow = 10;
    v1::Result epochs = epochs_;
    if (bar_) AddEpoch(epochs, number_, bar_->seconds, bar_->scores);
    (bar_ ? bar_->scores : last_).Report(result);
    NoteRuns(result, runs_);
    const double mean = ValueOf(epochs.metrics(), "epoch_time").value_or(0);
    if (mean < 1) {
      FlagMissing(result, "epoch_time",
                  epochs.epochs().empty() ? "never appeared: Keras printed no whole epoch"
                                          : "is under the second that Keras rounds it to");
      return;
    }
    result.MergeFrom(epochs);
    if (mean < kCoarseBelow)
      AddFlag(result, "coarse-times", "Keras prints an epoch's time in whole seconds",
              "Report it through REGATTA_EVENTS.");
  }

 private:
  void StartEpoch(int number, int planned) {
    if (bar_) AddEpoch(epochs_, number_, bar_->seconds, last_ = bar_->scores);
    if (bar_) steps_ = bar_->steps;
    // Another call of `fit` counts from the start again, or toward another number.
    if (number <= number_ || planned != planned_) {
      ++runs_;
      epochs_ = {};
      last_ = {};
      steps_.clear();
    }
    number_ = number;
    planned_ = planned;
    bar_.reset();
  }

  int runs_ = 0;
  int planned_ = 0;
  std::string steps_;  // In each epoch of this run. Empty until a bar has shown it.
  int number_ = 0;
  std::optional<KerasBar> bar_;  // Of that epoch.
  LoggedValues last_;            // These two are of the earlier epochs.
  v1::Result epochs_;
};

const Registration<Format> kKeras({.name = "keras", .order = 10, .make_parser = MakeParser<KerasParser>});

}  // namespace
}  // namespace regatta
