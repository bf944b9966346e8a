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
    if (const auto bar = TqdmBar::Find(line); bar && bar->done == bar->total) rate_ = bar->rate;
  }

  void Finish(v1::Result& result) const override {
    rate_ ? SetValue(result, "throughput", *rate_, "it/s")
          : FlagMissing(result, "throughput", "never appeared: no tqdm bar reached its end");
  }

 private:
  std::optional<double> rate_;
};

const Registration<Format> kTqdm({.name = "tqdm", .order = 60, .make_parser = MakeParser<TqdmParser>});

}  // namespace
}  // namespace regatta
