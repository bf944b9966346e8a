#include "runner/harness/harness.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <utility>

#include "base/standard/interval.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kWarmupEntries = 1024;
constexpr std::size_t kMeasuredEntries = 65536;
constexpr Seconds kProgressInterval = 500ms;

constexpr Seconds kLongestWarmup = 1s;
constexpr int kFewestWarmupSteps = 3;

// Waiting for the device leaves it idle while the host prepares the next step. So a window should be long
// both in time and in steps, as long as the budget still holds enough windows for an interval.
constexpr Seconds kWindowTime = 200ms;
constexpr double kWindowSteps = 16;
constexpr int kFewestPreciseWindows = 10;
constexpr int kWindowGrowth = 4;

constexpr std::size_t kMostLatencies = 1000;
constexpr std::size_t kLatenciesForP99 = 100;

// No host takes longer than this to launch a step.
constexpr Seconds kLongestLaunch = 250ms;
constexpr double kLaunchBoundShare = 0.5;

constexpr double kDefaultPrecision = 0.01;
constexpr double kInputBoundShare = 0.1;
constexpr double kRecompiledShare = 0.1;
constexpr int kMostCompilationsInARow = 50;
// Short enough that the machine's speed hardly wanders between one side's turn and the other's.
constexpr Seconds kTurn = 30ms;
// A longer step loses next to nothing to cold caches and sleeping threads.
constexpr Seconds kLongestColdStep = 100ms;

std::int64_t StepsInAWindow(Seconds step, Seconds budget) {
  const Seconds longest = budget / kFewestPreciseWindows;
  const Seconds window =
      std::clamp<Seconds>(kWindowSteps * step, std::min(kWindowTime, longest / 2), longest);
  return std::max<std::int64_t>(static_cast<std::int64_t>(window / std::max<Seconds>(step, 100ns)), 1);
}

}  // namespace

Harness::Harness(TimingHooks hooks, Stopping stopping, std::string unit, Events& events, std::ostream& log)
    : hooks_(std::move(hooks)),
      stopping_(std::move(stopping)),
      unit_(std::move(unit)),
      events_(events),
      log_(log),
      warmup_(kWarmupEntries),
      measured_(kMeasuredEntries) {}

void Harness::Run(const std::function<std::unique_ptr<Workload>()>& set_up,
                  const std::function<void(Workload&)>& profile) {
  events_.Progress("setup");
  const Seconds start = last_lap_ = hooks_.now();
  workload_ = set_up();
  Training* training = stopping_.rate_only ? nullptr : workload_->training();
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
  if (stopping_.load && workload_->batching() != nullptr && !stopping_.rate_only) {
    ServeLoads(*stopping_.load, *workload_->batching());
    events_.Metric("total_time", (hooks_.now() - start).count(), "s");
    if (profile) profile(*workload_);
    workload_->Check();
    return;
  }
  Seconds warmup_time = warmup_.elapsed();
  // These come before the measuring, so that they add nothing to its energy or to what it trains.
  if (hooks_.end_step && !hooks_.await_turn && !stopping_.rate_only) {
    const Seconds before = last_lap_;
    if (full_window_ > 1 && workload_->generation() == nullptr) MeasureLatencies();
    if (hooks_.fill_queue && step_time_ < kLongestLaunch) MeasureDeviceTime();
    warmup_time += last_lap_ - before;
  }
  compiling_.work = 0;
  events_.Progress("measure", 0);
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
  if (hooks_.end_step) events_.Environment("timing", "windows");
  events_.Metric("warmup_time", warmup_time.count(), "s");
  events_.Metric("total_time", total_time.count(), "s");
  ReportWork();
  if (!requests_.whole.empty()) ReportRequests(*workload_->generation());
  ReportWaiting();
  ReportCompilation();
  events_.Steps(unit_, warmup_, measured_, workload_->pooled() || workload_->generation() != nullptr);
  if (!latencies_.empty()) events_.Latencies(latencies_);
}

Seconds Harness::Lap() {
  hooks_.synchronize();
  const Seconds now = hooks_.now();
  if (hooks_.compilations) {
    const std::int64_t count = hooks_.compilations();
    compiling_.in_last_lap = std::exchange(compiling_.seen, count) != count;
  }
  return now - std::exchange(last_lap_, now);
}

std::optional<Harness::Window> Harness::TimeWindow(std::int64_t steps) {
  Window window{.steps = steps, .work = workload_->Step()};
  for (std::int64_t step = 1; step < steps; ++step) {
    hooks_.end_step();
    window.work += workload_->Step();
  }
  window.time = Lap();
  compiling_.windows_in_a_row = compiling_.in_last_lap ? compiling_.windows_in_a_row + 1 : 0;
  if (!compiling_.in_last_lap) return window;
  compiling_.time += window.time;
  compiling_.work += window.work.amount;
  next_window_ = 1;  // One compilation is often followed by more, and each costs a whole window.
  if (compiling_.windows_in_a_row == kMostCompilationsInARow) {
    throw Failure("recompiling", "the device compiled in each of ", kMostCompilationsInARow,
                  " steps in a row; the input's shapes keep changing, as data=synthetic's do not");
  }
  return std::nullopt;
}

bool Harness::MeasureWindow(std::int64_t steps) {
  const std::optional<Window> window = TimeWindow(steps);
  if (!window) return false;
  measured_.Add(window->time, window->work.amount, steps);
  total_ += window->work;
  next_window_ = std::min(next_window_ * kWindowGrowth, full_window_);
  return true;
}

// At least one step, and otherwise no more than fit in what is left of the budget.
std::int64_t Harness::NextWindow(std::optional<Seconds> budget) const {
  if (next_window_ == 1 || !budget || measured_.steps() == 0) return next_window_;
  const double fitting = (*budget - measured_.elapsed()) / (measured_.elapsed() / measured_.steps());
  return static_cast<std::int64_t>(std::clamp(fitting, 1.0, static_cast<double>(next_window_)));
}

// Without --precision, a run that has a duration uses all of it.
double Harness::PrecisionToStopAt() const {
  return stopping_.precision.value_or(stopping_.duration ? 0 : kDefaultPrecision);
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

void Harness::WarmUp() {
  events_.Progress("warmup");
  const Seconds budget = stopping_.budget();
  Lap();
  do {
    const std::optional<Window> window = TimeWindow(next_window_);
    if (!window) continue;
    warmup_.Add(window->time, window->work.amount, window->steps);
    step_time_ = window->time / window->steps;
    if (hooks_.end_step) full_window_ = StepsInAWindow(step_time_, budget);
    next_window_ = std::min(next_window_ * kWindowGrowth, full_window_);
  } while (warmup_.steps() == 0 || warmup_.elapsed() < std::min(kLongestWarmup, budget / 5) ||
           (warmup_.steps() < kFewestWarmupSteps && warmup_.ElapsedAfterNext() < budget));
  log_ << Text("warmed up with ", warmup_.steps(), " steps in ", std::setprecision(4),
               warmup_.elapsed().count(), " s\n");
}

// Times single steps for a fifth of the budget, or for up to all of it if that gives enough steps for a 99th
// percentile.
void Harness::MeasureLatencies() {
  const Seconds budget = stopping_.budget();
  const std::size_t fewest =
      step_time_ * kLatenciesForP99 < budget ? kLatenciesForP99 : kFewestPreciseWindows;
  Lap();
  for (const Seconds start = last_lap_; latencies_.size() < fewest || (latencies_.size() < kMostLatencies &&
                                                                       last_lap_ - start < budget / 5);) {
    if (const std::optional<Window> window = TimeWindow(1)) latencies_.push_back(window->time.count());
  }
}

// Steps that are queued behind other work run without waiting for the host, so the time that they add to that
// work is the device's own. A step in which the host waits for the device adds all of its time.
void Harness::MeasureDeviceTime() {
  constexpr Seconds kShortestSample = 2ms;
  constexpr double kMostSteps = 100;  // A device's queue holds a limited number of launches.
  constexpr int kSamples = 3;
  const auto steps = static_cast<std::int64_t>(std::clamp(kShortestSample / step_time_, 1.0, kMostSteps));
  const Seconds head_start = 2 * steps * step_time_;
  hooks_.fill_queue(head_start);  // The first call has things to prepare.
  Lap();
  std::vector<Seconds> samples;
  for (int i = 0; i < kSamples; ++i) {
    hooks_.fill_queue(head_start);
    const Seconds alone = Lap();
    hooks_.fill_queue(head_start);
    if (const std::optional<Window> both = TimeWindow(steps)) samples.push_back((both->time - alone) / steps);
  }
  std::ranges::sort(samples);
  if (!samples.empty()) device_time_ = samples[samples.size() / 2];
}

std::string Harness::Measure(Training* training) {
  if (hooks_.await_turn) return MeasureTurns();
  if (workload_->generation() != nullptr && !stopping_.rate_only)
    return MeasureRequests(*workload_->generation());
  return training != nullptr ? MeasureEpochs(*training) : MeasureForTime();
}

std::string Harness::MeasureTurns() {
  // A turn starts with an untimed step. It warms the caches, and discards what concurrent workers did between
  // turns.
  const bool starts_cold = workload_->pooled() || warmup_.elapsed() / warmup_.steps() < kLongestColdStep;
  events_.AwaitTurn();
  while (hooks_.await_turn()) {
    if (starts_cold) workload_->Step();
    Lap();
    const Seconds start = measured_.elapsed();
    while (measured_.elapsed() - start < kTurn) MeasureWindow(next_window_);
    events_.AwaitTurn();
  }
  if (measured_.steps() == 0) throw Failure(kBadInput, "the runner was given no turn");
  return "turns";
}

std::string Harness::MeasureForTime() {
  const double precision = PrecisionToStopAt();
  Lap();
  for (;;) {
    if (!MeasureWindow(NextWindow(stopping_.budget()))) continue;
    if (measured_.ElapsedAfterNext() > stopping_.budget()) return "budget";
    if (!ProgressIsDue()) continue;
    events_.Progress("measure", measured_.elapsed() / stopping_.budget(), RateSoFar());
    if (measured_.elapsed() < kShortestPreciseRun || measured_.windows() < kFewestPreciseWindows) continue;
    const Estimate rate = EstimateRate(measured_.work(), measured_.seconds());
    if (rate.margin && *rate.margin < precision * rate.value) return "precision";
  }
}

void Harness::ReportCompilation() {
  if (!hooks_.compilations) return;
  events_.Metric("compile_time", compiling_.time.count(), "s");
  if (const double share = compiling_.work / (compiling_.work + total_.amount); share > kRecompiledShare) {
    events_.Flag(
        "recompiled",
        Text(std::lround(share * 100), "% of the work was in steps that compiled, and was not timed"),
        "Run for longer, or on inputs of one shape.");
  }
}

void Harness::ReportWaiting() {
  if (total_.waited > Seconds::zero()) events_.Metric("data_wait_time", total_.waited.count(), "s");
  if (const double share = total_.waited / measured_.elapsed(); share > kInputBoundShare) {
    events_.Flag("input-bound", Text(std::lround(share * 100), "% of the time went on waiting for data"),
                 "Raise loaders, use a faster disk, or measure the device alone with data=synthetic.");
  } else if (device_time_) {
    const double idle = std::min(1 - (*device_time_ * measured_.steps() / measured_.elapsed()), 1.0);
    if (idle <= kLaunchBoundShare) return;
    events_.Flag("launch-bound",
                 Text("the device spent about ", std::lround(idle * 100),
                      "% of the time waiting for the host to launch work, so this measures the host"),
                 "Give each step more work with a larger batch, n or mib. For a model, mode=tuned and "
                 "mode=graph launch less.");
  }
}

void Harness::ReportWork() {
  const double seconds = measured_.elapsed().count();
  if (total_.bytes > 0) events_.Metric("read_rate", total_.bytes / 1e9 / seconds, "GB/s");
  if (total_.flop > 0) {
    events_.Metric("flops", total_.flop / 1e9 / seconds, "GFLOP/s");
    events_.Metric("flop_per_item", total_.flop / 1e9 / total_.amount, "GFLOP");
  }
  if (const std::optional<Projection> projection = workload_->projection();
      projection && whole_epochs_ == 0) {
    events_.Metric("epoch_time", projection->samples * seconds / total_.amount, "s", projection->name);
  }
}

}  // namespace regatta::runner
