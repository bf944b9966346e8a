#include "core/formats/tqdm.h"

#include <re2/re2.h>

#include "core/formats/log_parser.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// A finished bar's rate is the mean over all of it. Until then it is a recent one.
class TqdmParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    if (const auto bar = TqdmBar::Find(line); bar && bar->done == bar->total) rate_ = bar->rate;
  }

  void Finish(v1::Result& result) const override {
    rate_ ? SetValue(result, "throughput", *rate_, "it/s")
          : FlagMissing(result, "throughput", "never appeared: no tqdm bar reached its end");
  }

 private:
  std::optional<double> rate_;
};

}  // namespace

std::optional<TqdmBar> TqdmBar::Find(std::string_view line) {
  static const RE2 kBar(
      R"((?:^|[^\w.])(\d{1,15})/(\d{1,15}) \[[\d:]+<[\d:]+, +(\d{1,15}\.\d+) ?(s/\w+|[a-z]+/s)[\],])");
  std::optional<TqdmBar> last;
  TqdmBar bar;
  for (std::string_view unit; RE2::FindAndConsume(&line, kBar, &bar.done, &bar.total, &bar.rate, &unit);) {
    if (bar.rate <= 0 || bar.total == 0) continue;
    if (unit.starts_with("s/")) bar.rate = 1 / bar.rate;
    last = bar;
  }
  return last;
}

std::unique_ptr<LogParser> MakeTqdmParser() { return std::make_unique<TqdmParser>(); }

}  // namespace regatta
