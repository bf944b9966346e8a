#include "core/formats/tools/hf_summary.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "core/formats/text/amounts.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// Empty for a key that is no result.
std::string MetricFor(const std::string& key) {
  static const RE2 kNoScore("eval_(.*runtime|.*per_second|samples|steps|.*_time|batch_size)");
  if (key == "loss" || key == "train_loss") return "loss";
  if (key == "train_samples_per_second") return "throughput";
  if (key == "eval_samples_per_second") return "val_throughput";
  return key.starts_with("eval_") && !RE2::FullMatch(key, kNoScore) ? "val_" + key.substr(key.find('_') + 1)
                                                                    : "";
}

}  // namespace

void TrainerRun::Take(const std::string& key, std::string_view line, std::string_view part) {
  static const RE2 kOfTheSummary("epoch|train_(runtime|samples_per_second|steps_per_second|loss)");
  if (const std::optional<double> seconds = key == "train_runtime" ? ParseClockTime(part) : std::nullopt) {
    summary.Set(key, *seconds);
  } else if (RE2::FullMatch(key, kOfTheSummary)) {
    summary.Take(key, line, part);
  }
  if (const std::string name = MetricFor(key); !name.empty()) scores.Take(name, line, part);
  if (const std::optional<double> loss = key == "loss" ? scores.Get(key) : std::nullopt) {
    loss_sum_ += *loss;
    ++losses_;
  }
}

std::optional<double> TrainerRun::PlannedSteps() const {
  // Early versions had no steps a second, and gave those under the name of samples.
  const double rate =
      summary.Get("train_steps_per_second").value_or(summary.Get("train_samples_per_second").value_or(0));
  const double planned = rate * summary.Get("train_runtime").value_or(0);
  return planned > 0 ? std::optional(planned) : std::nullopt;
}

// The summary's loss should be about the mean of the logged ones.
bool TrainerRun::LooksResumed() const {
  const std::optional<double> loss = summary.Get("train_loss");
  return !start_is_known && loss && losses_ > 1 && *loss < 0.7 * loss_sum_ / losses_;
}

void TrainerRun::Report(v1::Result& result) const {
  scores.Report(result, "samples/s");
  if (result.metrics().contains("val_throughput"))
    result.mutable_metrics()->at("val_throughput").set_unit("samples/s");
  const double time = summary.Get("train_runtime").value_or(0);
  if (time <= 0) {
    FlagMissing(result, "throughput", "never appeared: the Trainer printed no train_runtime");
    return;
  }
  SetValue(result, "train_time", time, "s");
  if (LooksResumed()) {
    for (const char* name : {"throughput", "loss"}) result.mutable_metrics()->erase(name);
    FlagMissing(result, "throughput",
                "is left out: the losses suggest that training was resumed, and nothing shows at which step");
    return;
  }

  const Steps ran = steps && steps->last > steps->first ? *steps : Steps{.last = 1, .planned = 1};
  const double count = ran.last - ran.first;
  if (!steps) {
    AddAssumption(result,
                  "The output has no progress bar, so training was taken to have run from its first planned "
                  "step to its last.");
  } else if (count < ran.planned) {
    AddAssumption(result, fmt::format("Only steps {:.0f} to {:.0f} of {:.0f} ran, so the Trainer's own "
                                      "figures were corrected for that.",
                                      ran.first + 1, ran.last, ran.planned));
  }
  if (const std::optional<double> rate = ValueOf(result.metrics(), "throughput")) {
    const bool counts_steps =
        steps && !summary.Get("train_steps_per_second") && std::abs((*rate * time / ran.planned) - 1) < 0.02;
    SetValue(result, "throughput", *rate * count / ran.planned, counts_steps ? "steps/s" : "samples/s");
  }
  if (const std::optional<double> loss = summary.Get("train_loss"))
    SetValue(result, "loss", *loss * ran.last / count, "");
  if (const double epochs = summary.Get("epoch").value_or(0) * count / ran.last; epochs > 0) {
    SetValue(result, "epoch_time", time / epochs, "s");
    if (epochs < 0.99) result.mutable_metrics()->at("epoch_time").set_projected_for("a whole epoch");
  }
}

}  // namespace regatta
