#include <re2/re2.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// Empty for a key that is no result.
std::string MetricFor(const std::string& key) {
  static const std::map<std::string, std::string> kNames = {{"train_samples_per_second", "throughput"},
                                                            {"train_runtime", "train_time"},
                                                            {"loss", "loss"},
                                                            {"train_loss", "loss"},
                                                            {"eval_samples_per_second", "val_throughput"}};
  static const RE2 kOfTheClock("eval_(.*runtime|.*per_second|samples|.*_time)");
  if (kNames.contains(key)) return kNames.at(key);
  return key.starts_with("eval_") && !RE2::FullMatch(key, kOfTheClock)
             ? "val_" + key.substr(key.find('_') + 1)
             : "";
}

// The dictionaries that Hugging Face's Trainer logs, and the rounder tables of its `log_metrics`, which only
// fill gaps.
class HfTrainerParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    static const RE2 kEntry(R"([{ ]['"](\w+)['"]: ['"]?([^,'"}]+))");
    static const RE2 kRow(R"(^ +(\w+) += +(\S+)\s*$)");
    static const RE2 kClock(R"((\d{1,6}):(\d\d):(\d\d\.?\d*))");
    std::string key;
    std::string_view value;
    const bool summary = line.find("train_runtime") != std::string_view::npos;
    for (std::string_view rest = line; RE2::FindAndConsume(&rest, kEntry, &key, &value);) {
      if (key == "epoch" && summary) epochs_.Take(key, line, value);
      if (!MetricFor(key).empty()) logged_.Take(MetricFor(key), line, value);
    }
    if (!RE2::PartialMatch(line, kRow, &key, &value)) return;
    if (key == "epoch" && !epochs_.Get(key)) epochs_.Take(key, line, value);
    double hours = 0;
    double minutes = 0;
    if (double seconds = 0;
        key == "train_runtime" && RE2::FullMatch(value, kClock, &hours, &minutes, &seconds)) {
      tabled_.Set(MetricFor(key), (hours * 3600) + (minutes * 60) + seconds);
    } else if (!MetricFor(key).empty()) {
      tabled_.Take(MetricFor(key), line, value);
    }
  }

  void Finish(v1::Result& result) const override {
    tabled_.Report(result, "samples/s");
    logged_.Report(result, "samples/s");
    if (result.metrics().contains("val_throughput"))
      result.mutable_metrics()->at("val_throughput").set_unit("samples/s");
    const std::optional<double> time = ValueOf(result.metrics(), "train_time");
    if (!time) FlagMissing(result, "throughput", "never appeared: the Trainer printed no train_runtime");
    if (const double epochs = epochs_.Get("epoch").value_or(0); time && epochs > 0) {
      SetValue(result, "epoch_time", *time / epochs, "s");
      if (epochs < 1) result.mutable_metrics()->at("epoch_time").set_projected_for("a whole epoch");
    }
  }

 private:
  LoggedValues logged_;
  LoggedValues tabled_;
  LoggedValues epochs_;
};

const Registration<Format> kHfTrainer({.name = "hf-trainer",
                                       .order = 20,
                                       .make_parser = MakeParser<HfTrainerParser>});

}  // namespace
}  // namespace regatta
