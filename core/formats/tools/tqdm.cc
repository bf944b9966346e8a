#include <fmt/format.h>
#include <re2/re2.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/text/tqdm_bar.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// A finished bar's rate is the mean over all of it. Until then it is a recent one.
class TqdmParser final : public LogParser {
 public:
  void Read(std::string_view line, bool final) override {
    // A bar without a total has ended when its line does.
    static const RE2 kWithoutTotal(R"((?:^|[ :])([\d.]+[kMG]?)[A-Za-z]* \[([\d:]+), (.*))");
    std::optional<TqdmBar> bar = TqdmBar::Find(line);
    std::string count;
    std::string elapsed;
    std::string rest;
    if (!bar && final && RE2::PartialMatch(line, kWithoutTotal, &count, &elapsed, &rest))
      bar = TqdmBar::Find(fmt::format("{0}/{0} [{1}<0, {2}", count, elapsed, rest));
    if (!bar) return;
    if (bar->done != bar->total) {
      unfinished_ = bar;
      return;
    }
    several_kinds_ |= last_ && last_->total != bar->total;
    if (unfinished_ && unfinished_->total == bar->total) unfinished_.reset();
    last_ = bar;
  }

  void Finish(v1::Result& result) const override {
    // A short bar, such as that of loading a model, must not stand in for the work's own.
    if (!last_ ||
        (unfinished_ && unfinished_->total != last_->total && unfinished_->elapsed > last_->elapsed)) {
      FlagMissing(result, "throughput",
                  last_ ? "never appeared: the longest tqdm bar did not reach its end"
                        : "never appeared: no tqdm bar reached its end");
      return;
    }
    SetValue(result, "throughput", last_->rate, last_->unit);
    if (several_kinds_ || (unfinished_ && unfinished_->total != last_->total))
      AddAssumption(result, fmt::format("The output has bars of several lengths. The throughput is that of "
                                        "the last to finish, which counted to {}.",
                                        last_->total));
  }

 private:
  std::optional<TqdmBar> last_;
  std::optional<TqdmBar> unfinished_;
  bool several_kinds_ = false;
};

const Registration<Format> kTqdm({.name = "tqdm", .order = 60, .make_parser = MakeParser<TqdmParser>});

}  // namespace
}  // namespace regatta
