#include "runner/harness/harness.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <utility>

#include "core/interval.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kWarmupEntries = 1024;
constexpr std::size_t kMeasuredEntries = 65536;
constexpr Seconds kProgressInterval = 500ms;

constexpr Seconds kLongestWarmup = 1s;
constexpr int kFewestWarmupSteps = 3;

constexpr double kDefaultPrecision = 0.01;
// A shorter stretch can look precise while missing how the machine's speed wanders.
constexpr Seconds kShortestPreciseRun = 2s;
constexpr int kFewestPreciseSteps = 10;

constexpr double kInputBoundShare = 0.1;
constexpr double kRecompiledShare = 0.1;
constexpr int kMostCompilationsInARow = 50;
// Short enough that the machine's speed hardly wanders between one side's turn and the other's.
constexpr Seconds kTurn = 30ms;
// A longer step loses next to nothing to cold caches and sleeping threads.
constexpr Seconds kLongestColdStep = 100ms;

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

Harness::Harness(Instruments instruments, Stopping stopping, std::string unit, Events& events,
                 std::ostream& log)
    : instruments_(std::move(instruments)),
      stopping_(std::move(stopping)),
      unit_(std::move(unit)),
      events_(events),
      log_(log),
      warmup_(kWarmupEntries),
      measured_(kMeasuredEntries) {}

void Harness::Run(const std::function<std::unique_ptr<Workload>()>& set_up,
                  const std::function<void(Workload&)>& profile) {
  events_.Progress("setup");
  const Seconds start = last_lap_ = instruments_.now();
  workload_ = set_up();
  Training* training = workload_->training();
  if (stopping_.until && training == nullptr)
    throw Failure(kBadInput, "a target needs training on real data");
  if (!workload_->unit().empty()) unit_ = workload_->unit();
  events_.Metric("setup_time", Lap().count(), "s");
  if (training != nullptr && training->epochs() == 0) {
    Evaluate(*training);
    events_.Metric("total_time", (last_lap_ - start).count(), "s");
    return;
  }

  WarmUp();
  const std::string stopped_by = Measure(training);
  if (measured_.steps() == 0) throw Failure("recompiling", "the device compiled in every step; raise epochs");
  Lap();
  const Seconds total_time = last_lap_ - start;
  log_ << Text("measured ", measured_.steps(), " steps in ", std::setprecision(4),
               measured_.elapsed().count(), " s: ", RateSoFar(), ", stopped by ", stopped_by, "\n");

  if (profile) {
    events_.Progress("profile");
    profile(*workload_);
  }
  events_.Progress("check");
  workload_->Check();
  log_ << "the output is right\n";
  events_.Environment("stopped_by", stopped_by);
  events_.Metric("warmup_time", warmup_.elapsed().count(), "s");
  events_.Metric("total_time", total_time.count(), "s");
  ReportWork();
  ReportCompilation();
  events_.Steps(unit_, warmup_, measured_, workload_->pooled());
}

Seconds Harness::Lap() {
  instruments_.synchronize();
  const Seconds now = instruments_.now();
  if (instruments_.compilations) {
    const std::int64_t count = instruments_.compilations();
    compiling_.in_last_lap = std::exchange(compiling_.seen, count) != count;
  }
  return now - std::exchange(last_lap_, now);
}

std::optional<std::pair<Work, Seconds>> Harness::TimeStep() {
  const Work work = workload_->Step();
  const Seconds time = Lap();
  compiling_.steps_in_a_row = compiling_.in_last_lap ? compiling_.steps_in_a_row + 1 : 0;
  if (!compiling_.in_last_lap) return std::pair(work, time);
  compiling_.time += time;
  compiling_.work += work.amount;
  if (compiling_.steps_in_a_row == kMostCompilationsInARow) {
    throw Failure("recompiling", "the device compiled in each of ", kMostCompilationsInARow,
                  " steps in a row; the input's shapes keep changing, as data=synthetic's do not");
  }
  return std::nullopt;
}

bool Harness::MeasureStep() {
  const auto timed = TimeStep();
  if (!timed) return false;
  const auto& [work, time] = *timed;
  measured_.Add(time, work.amount);
  total_.amount += work.amount;
  total_.flop += work.flop;
  total_.waited += work.waited;
  return true;
}

// A step that compiled did its work too, so it is given the time that the others took for as much.
Seconds Harness::TrainingTime() const {
  if (compiling_.work == 0) return measured_.elapsed();
  const StepLog& clean = measured_.steps() > 0 ? measured_ : warmup_;
  return measured_.elapsed() + Seconds(compiling_.work / EstimateRate(clean.work(), clean.seconds()).value);
}

bool Harness::ProgressIsDue() {
  if (last_lap_ - last_progress_ < kProgressInterval) return false;
  last_progress_ = last_lap_;
  return true;
}

std::string Harness::RateSoFar() const {
  if (measured_.steps() == 0) return "compiling";
  const double rate = EstimateRate(measured_.work(), measured_.seconds()).value;
  return Text(std::fixed, std::setprecision(rate < 100 ? 2 : 0), rate, " ", unit_);
}

void Harness::Evaluate(Training& training) {
  if (stopping_.until) throw Failure(kBadInput, "with epochs=0 there is no training to reach a target by");
  events_.Progress("validate");
  const Scores scores = training.FinishEpoch();
  Lap();
  log_ << Text("evaluated", Describe(scores), "\n");
  ReportScores(scores);
}

void Harness::WarmUp() {
  events_.Progress("warmup");
  const Seconds budget = stopping_.budget();
  Lap();
  do {
    if (const auto timed = TimeStep()) warmup_.Add(timed->second, timed->first.amount);
  } while (warmup_.steps() == 0 || warmup_.elapsed() < std::min(kLongestWarmup, budget / 5) ||
           (warmup_.steps() < kFewestWarmupSteps && warmup_.ElapsedAfterNext() < budget));
  compiling_.work = 0;
  log_ << Text("warmed up with ", warmup_.steps(), " steps in ", std::setprecision(4),
               warmup_.elapsed().count(), " s\n");
  events_.Progress("measure", 0);
}

std::string Harness::Measure(Training* training) {
  if (instruments_.await_turn) return MeasureTurns();
  return training != nullptr ? MeasureEpochs(*training) : MeasureForTime();
}

std::string Harness::MeasureTurns() {
  // Concurrent workers go on between turns, and an untimed step also takes away what they did then.
  const bool starts_cold = workload_->pooled() || warmup_.elapsed() / warmup_.steps() < kLongestColdStep;
  events_.AwaitTurn();
  while (instruments_.await_turn()) {
    if (starts_cold) workload_->Step();
    Lap();
    const Seconds start = measured_.elapsed();
    while (measured_.elapsed() - start < kTurn) MeasureStep();
    events_.AwaitTurn();
  }
  if (measured_.steps() == 0) throw Failure(kBadInput, "the runner was given no turn");
  return "turns";
}

std::string Harness::MeasureForTime() {
  // A duration alone is measured in full.
  const double precision = stopping_.precision.value_or(stopping_.duration ? 0 : kDefaultPrecision);
  for (;;) {
    if (!MeasureStep()) continue;
    if (measured_.ElapsedAfterNext() > stopping_.budget()) return "budget";
    if (!ProgressIsDue()) continue;
    events_.Progress("measure", measured_.elapsed() / stopping_.budget(), RateSoFar());
    if (measured_.elapsed() < kShortestPreciseRun || measured_.steps() < kFewestPreciseSteps) continue;
    const Estimate rate = EstimateRate(measured_.work(), measured_.seconds());
    if (rate.margin && *rate.margin < precision * rate.value) return "precision";
  }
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
  for (std::int64_t step = 0; step < steps; ++step) {
    if (stopping_.duration && measured_.steps() > 0 && measured_.ElapsedAfterNext() > *stopping_.duration)
      return false;
    MeasureStep();
    if (ProgressIsDue()) {
      events_.Progress("measure", static_cast<double>(step + 1) / static_cast<double>(steps),
                       Text("epoch ", epoch, "/", training.epochs(), ", ", RateSoFar()));
    }
  }
  return true;
}

void Harness::ReportScores(const Scores& scores) {
  for (const auto& [name, score] : scores)
    events_.Metric(name, score, name.ends_with("accuracy") ? "fraction" : "");
}

void Harness::ReportCompilation() {
  if (!instruments_.compilations) return;
  events_.Metric("compile_time", compiling_.time.count(), "s");
  if (const double share = compiling_.work / (compiling_.work + total_.amount); share > kRecompiledShare) {
    events_.Flag(
        "recompiled",
        Text(std::lround(share * 100), "% of the work was in steps that compiled, and was not timed"),
        "Run for longer, or on inputs of one shape.");
  }
}

void Harness::ReportWork() {
  const double seconds = measured_.elapsed().count();
  if (total_.flop > 0) {
    events_.Metric("flops", total_.flop / 1e9 / seconds, "GFLOP/s");
    events_.Metric("flop_per_item", total_.flop / 1e9 / total_.amount, "GFLOP");
  }
  if (total_.waited > Seconds::zero()) events_.Metric("data_wait_time", total_.waited.count(), "s");
  if (const double share = total_.waited / measured_.elapsed(); share > kInputBoundShare) {
    events_.Flag("input-bound", Text(std::lround(share * 100), "% of the time went on waiting for data"),
                 "Raise loaders, use a faster disk, or measure the device alone with data=synthetic.");
  }
  if (const std::optional<Projection> projection = workload_->projection();
      projection && whole_epochs_ == 0) {
    events_.Metric("epoch_time", projection->samples * seconds / total_.amount, "s", projection->name);
  }
}

}  // namespace regatta::runner
