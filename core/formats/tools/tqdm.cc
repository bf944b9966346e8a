#include <fmt/format.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/text/tqdm_bar.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// A finished bar's rate is the mean over all of it. Until then it is a recent one.
class TqdmParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    const std::optional<TqdmBar> bar = TqdmBar::Find(line);
    if (!bar || bar->done != bar->total) return;
    several_kinds_ |= last_ && last_->total != bar->total;
    last_ = bar;
  }

  void Finish(v1::Result& result) const override {
    if (!last_) {
      FlagMissing(result, "throughput", "never appeared: no tqdm bar reached its end");
      return;
    }
    SetValue(result, "throughput", last_->rate, last_->unit);
    if (several_kinds_)
      AddAssumption(result, fmt::format("The output has bars of several lengths. The throughput is that of "
                                        "the last, which counted to {}.",
                                        last_->total));
  }

 private:
  std::optional<TqdmBar> last_;
  bool several_kinds_ = false;
};

const Registration<Format> kTqdm({.name = "tqdm", .order = 60, .make_parser = MakeParser<TqdmParser>});

}  // namespace
}  // namespace regatta
