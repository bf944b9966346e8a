// The part of the harness that trains by epochs, and scores the model after each.

#include <algorithm>
#include <iomanip>

#include "base/standard/interval.h"
#include "runner/harness/failure.h"
#include "runner/harness/harness.h"

namespace regatta::runner {
namespace {

std::string Describe(const Scores& scores) {
  std::string text;
  for (const auto& [name, score] : scores) text += Text(", ", name, " ", std::setprecision(4), score);
  return text;
}

bool Meets(const Scores& scores, const Target& target) {
  if (!scores.contains(target.metric)) throw Failure(kBadInput, "this workload has no ", target.metric);
  return target.MetBy(scores.at(target.metric));
}

}  // namespace

// The time spent training. Steps that compiled did real work too, so they count at the rate of the other
// steps.
Seconds Harness::TrainingTime() const {
  if (compiling_.work == 0) return measured_.elapsed();
  const StepLog& clean = measured_.steps() > 0 ? measured_ : warmup_;
  return measured_.elapsed() + Seconds(compiling_.work / EstimateRate(clean.work(), clean.seconds()).value);
}

void Harness::Evaluate(Training& training) {
  if (stopping_.until) throw Failure(kBadInput, "with epochs=0 there is no training to reach a target by");
  events_.Progress("validate");
  const Scores scores = training.FinishEpoch();
  Lap();
  log_ << Text("evaluated", Describe(scores), "\n");
  ReportScores(scores);
}

std::string Harness::MeasureEpochs(Training& training) {
  training.Restart();
  std::string stopped_by = "epochs";
  Seconds trained{};
  std::int64_t epoch = 0;
  Scores scores;
  while (epoch < training.epochs() && stopped_by == "epochs") {
    if (!StepThroughEpoch(training, epoch + 1)) {
      stopped_by = "budget";
      break;
    }
    const Seconds epoch_time = TrainingTime() - trained;
    trained += epoch_time;
    ++epoch;
    events_.Progress("validate", {}, Text("epoch ", epoch, "/", training.epochs()));
    scores = training.FinishEpoch();
    events_.Epoch(epoch, epoch_time, scores);
    log_ << Text("epoch ", epoch, ": ", std::setprecision(4), epoch_time.count(), " s", Describe(scores),
                 "\n");
    if (stopping_.until && Meets(scores, *stopping_.until)) stopped_by = "target";
  }

  whole_epochs_ = epoch;
  ReportScores(scores);
  if (epoch > 0) events_.Metric("epoch_time", (trained / epoch).count(), "s");
  if (stopped_by == "target") {
    events_.Metric("time_to_target", trained.count(), "s");
    events_.Metric("epochs_to_target", static_cast<double>(epoch), "count");
  } else if (const std::optional<Target>& target = stopping_.until) {
    events_.Flag("target-missed",
                 Text(target->metric, target->comparison, target->value,
                      " was not reached by the end of epoch ", epoch),
                 stopped_by == "budget" ? "Raise --duration." : "Raise epochs, or lower the target.");
  }
  return stopped_by;
}

// Returns false if the duration ran out first.
bool Harness::StepThroughEpoch(const Training& training, std::int64_t epoch) {
  events_.Progress("measure", 0, Text("epoch ", epoch, "/", training.epochs()));
  Lap();  // Validation is not training.
  const std::int64_t steps = training.steps_per_epoch();
  // A device is likeliest to compile for an epoch's first steps, and for its last, whose batch may be short.
  const bool may_compile = static_cast<bool>(hooks_.compilations);
  if (may_compile) next_window_ = 1;
  for (std::int64_t done = 0; done < steps;) {
    if (stopping_.duration && measured_.steps() > 0 && measured_.ElapsedAfterNext() > *stopping_.duration)
      return false;
    const std::int64_t left = std::max<std::int64_t>(steps - done - (may_compile ? 1 : 0), 1);
    const std::int64_t window = std::min(NextWindow(stopping_.duration), left);
    MeasureWindow(window);
    done += window;
    if (ProgressIsDue()) {
      events_.Progress("measure", static_cast<double>(done) / static_cast<double>(steps),
                       Text("epoch ", epoch, "/", training.epochs(), ", ", RateSoFar()));
    }
  }
  return true;
}

void Harness::ReportScores(const Scores& scores) {
  for (const auto& [name, score] : scores)
    events_.Metric(name, score, name.ends_with("accuracy") ? "fraction" : "");
}

}  // namespace regatta::runner
