#include <re2/re2.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// What `fit` prints in Keras 2 and 3, with verbose=1 or 2. An epoch's time is in whole seconds, and includes
// its validation.
class KerasParser final : public LogParser {
 public:
  void Read(std::string_view line, bool final) override {
    static const RE2 kHeading(R"(^Epoch \d+/\d+)");
    static const RE2 kLast(R"((\d+)/(\d+) (?:\S+ )?(?:- )?(\d{1,9})s[ ,])");
    static const RE2 kScore(R"( - (\w+): (\S+))");
    if (RE2::PartialMatch(line, kHeading)) in_epoch_ = true;
    std::string_view done;
    std::string_view total;
    int seconds = 0;
    // `evaluate` and `predict` print the same lines, with no heading.
    if (!in_epoch_ || !final || !RE2::PartialMatch(line, kLast, &done, &total, &seconds) || done != total)
      return;
    LoggedValues scores;
    std::string name;
    std::string_view value;
    for (std::string_view rest = line; RE2::FindAndConsume(&rest, kScore, &name, &value);) {
      if (name != "lr" && name != "learning_rate")
        scores.Take(name.ends_with("acc") ? name + "uracy" : name, line, value);
    }
    // Keras 3 ends its bar with "0s" before it validates, and another program's message may break that line.
    if (seconds == 0 && RE2::PartialMatch(line, R"(\d:\d\d:\d\d)")) return;
    in_epoch_ = false;
    AddEpoch(epochs_, seconds, last_ = scores);
  }

  void Finish(v1::Result& result) const override {
    constexpr double kCoarseBelow = 10;
    last_.Report(result);
    const double mean = ValueOf(epochs_.metrics(), "epoch_time").value_or(0);
    if (mean < 1) {
      FlagMissing(result, "epoch_time",
                  epochs_.epochs().empty() ? "never appeared: Keras printed no whole epoch"
                                           : "is under the second that Keras rounds it to");
      return;
    }
    result.MergeFrom(epochs_);
    if (mean < kCoarseBelow)
      AddFlag(result, "coarse-times", "Keras prints an epoch's time in whole seconds",
              "Report it through REGATTA_EVENTS.");
  }

 private:
  bool in_epoch_ = false;
  LoggedValues last_;
  v1::Result epochs_;
};

const Registration<Format> kKeras({.name = "keras", .order = 10, .make_parser = MakeParser<KerasParser>});

}  // namespace
}  // namespace regatta
