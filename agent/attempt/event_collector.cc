#include "agent/attempt/event_collector.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/util/json_util.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>

#include "base/durations.h"
#include "base/error.h"
#include "core/metrics/better.h"
#include "core/metrics/summary.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"
#include "core/results/loads.h"
#include "core/types/labels.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "system/program.h"

namespace regatta {

void EventCollector::Read(std::string_view bytes) {
  while (!bytes.empty() && malformed_.empty()) {
    const std::size_t end = bytes.find('\n');
    partial_line_ += bytes.substr(0, end);
    if (partial_line_.size() > limits::kEventBytes) {
      Exceed(fmt::format("event {} is longer than {} bytes", lines_ + 1, limits::kEventBytes));
    }
    if (end == std::string_view::npos || !malformed_.empty()) return;
    ReadLine(std::exchange(partial_line_, {}));
    bytes.remove_prefix(end + 1);
  }
}

void EventCollector::ReadLine(std::string_view line) {
  const Seconds elapsed = std::chrono::steady_clock::now() - started_;
  if (static_cast<double>(++lines_ - limits::kEventsAtOnce) > limits::kEventsPerSecond * elapsed.count()) {
    Exceed(fmt::format("{} wrote more than {} events a second", child_, limits::kEventsPerSecond));
    return;
  }
  if (absl::StripAsciiWhitespace(line).empty()) return;
  v1::Event event;
  if (!google::protobuf::util::JsonStringToMessage(line, &event, {.ignore_unknown_fields = true}).ok()) {
    malformed_ = fmt::format("event {} is not a JSON object of the event protocol", lines_);
  } else if (event.steps().seconds_size() > limits::kSteps) {
    Exceed(fmt::format("event {} has more than {} steps", lines_, limits::kSteps));
  } else if (event.steps().latencies_size() + steps_.latencies_size() > limits::kSteps) {
    Exceed(fmt::format("event {} takes the run past {} latencies", lines_, limits::kSteps));
  } else {
    if (event.has_steps()) AddSteps(std::move(*event.mutable_steps()));
    event.clear_steps();
    TakeDistributionsAndDirections(event);
    if (event.ByteSizeLong() + result_.ByteSizeLong() > limits::kResultBytes) {
      Exceed(fmt::format("event {} takes the result past {} bytes", lines_, limits::kResultBytes));
    } else {
      Apply(std::move(event));
    }
  }
  if (result_.metrics().size() > limits::kMetricsPerRun)
    Exceed(fmt::format("event {} takes the run past {} metrics", lines_, limits::kMetricsPerRun));
  if (result_.candidates_size() > limits::kCandidates)
    Exceed(fmt::format("event {} takes the run past {} candidates", lines_, limits::kCandidates));
}

// Samples are kept apart, since they do not count toward the result's size.
void EventCollector::TakeDistributionsAndDirections(v1::Event& event) {
  try {
    for (const auto& [name, more] : event.distributions()) {
      if (!distributions_.contains(name) && ConversionFactor(more.unit(), "s"))
        distributions_[name].set_unit("s");
      AddSamples(name, more, distributions_);
    }
    for (auto& [name, metric] : *event.mutable_metrics()) {
      if (!metric.better().empty()) metric.set_better(ToText(ParseBetter(name, metric.better())));
      metric = Convert(metric, "s").value_or(metric);
    }
  } catch (const Error& error) {
    Exceed(fmt::format("event {}: {}", lines_, error.what()));
  }
  event.clear_distributions();
}

// Step times replace the earlier ones, and latencies are appended.
void EventCollector::AddSteps(v1::Steps steps) {
  has_steps_ = true;
  steps.clear_distributions();
  steps_.mutable_latencies()->MergeFrom(steps.latencies());
  if (HasOnlyLatencies(steps)) return;
  steps.mutable_latencies()->Swap(steps_.mutable_latencies());
  steps_ = std::move(steps);
}

// Several ranks may each report the same one.
void EventCollector::AddCandidate(v1::Candidate candidate) {
  auto& candidates = *result_.mutable_candidates();
  const auto earlier = std::ranges::find(candidates, candidate.name(), &v1::Candidate::name);
  (earlier != candidates.end() ? *earlier : *candidates.Add()) = std::move(candidate);
}

// Only the best load keeps its samples. The first is the best until another says that it is.
void EventCollector::AddLoad(v1::Load load) {
  v1::Result figures;
  figures.mutable_metrics()->swap(*load.mutable_result()->mutable_metrics());
  figures.mutable_flags()->Swap(load.mutable_result()->mutable_flags());
  SummarizeDistributions(distributions_, figures);
  *load.mutable_result() = std::move(figures);
  if (result_.loads().empty()) load.set_best(true);
  if (load.best()) {
    for (v1::Load& earlier : *result_.mutable_loads()) earlier.set_best(false);
    of_best_load_.swap(distributions_);
  }
  distributions_.clear();
  *result_.add_loads() = std::move(load);
  if (result_.loads_size() > limits::kLoads)
    Exceed(fmt::format("event {} takes the run past {} loads", lines_, limits::kLoads));
}

void EventCollector::Exceed(std::string what) {
  malformed_ = std::move(what);
  excessive_ = true;
}

void EventCollector::Apply(v1::Event event) {
  if (event.has_progress()) {
    if (!progress_.empty() && progress_.back().phase() == event.progress().phase()) progress_.pop_back();
    progress_.push_back(event.progress());
  }
  waiting_ |= event.awaits_turn();
  // Later failures of other ranks are consequences of the first.
  if (event.has_failure() && !failure_) failure_ = event.failure();
  for (const auto& [name, value] : event.environment()) (*result_.mutable_environment())[name] = value;
  for (const auto& [name, metric] : event.metrics()) (*result_.mutable_metrics())[name] = metric;
  if (event.has_epoch()) *result_.add_epochs() = std::move(*event.mutable_epoch());
  if (event.has_cost_centre()) *result_.add_cost_centres() = std::move(*event.mutable_cost_centre());
  if (event.has_load()) AddLoad(std::move(*event.mutable_load()));
  if (event.has_candidate()) AddCandidate(std::move(*event.mutable_candidate()));
  if (!event.assumption().empty()) AddAssumption(result_, event.assumption());
  if (event.has_flag()) AddFlag(result_, event.flag().name(), event.flag().detail(), event.flag().remedy());
}

std::optional<v1::Progress> EventCollector::TakeProgress() {
  if (progress_.empty()) return std::nullopt;
  v1::Progress oldest = std::move(progress_.front());
  progress_.pop_front();
  return oldest;
}

v1::Outcome EventCollector::BuildOutcome(int wait_status, const HostConditions& conditions) {
  Read("\n");
  if (failure_) {
    const std::string_view why = IsLabelWord(failure_->reason()) ? failure_->reason() : reason::kError;
    const bool skipped =
        why == reason::kUnsupported || why == reason::kOverBudget || why == reason::kTooLarge;
    return MakeOutcome(skipped ? v1::RUN_STATE_SKIPPED : v1::RUN_STATE_FAILED, why, failure_->message());
  }
  if (wait_status != 0) {
    return MakeOutcome(v1::RUN_STATE_FAILED, WIFSIGNALED(wait_status) ? reason::kCrashed : reason::kError,
                       child_ + " " + DescribeExit(wait_status));
  }
  try {
    if (!malformed_.empty()) throw Invalid("{}", malformed_);
    return Succeed(conditions);
  } catch (const Error& error) {
    return MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadResult, error.what());
  }
}

void EventCollector::KeepEpochs(v1::Outcome& outcome) {
  if (outcome.has_result()) return;
  Read("\n");
  // A run that diverged may have a last epoch with scores that cannot be stored.
  for (v1::Epoch epoch : (result_.epochs().empty() ? defaults_ : result_).epochs()) {
    auto& scores = *epoch.mutable_scores();
    for (auto score = scores.begin(); score != scores.end();)
      score = std::isfinite(score->second) ? std::next(score) : scores.erase(score);
    if (std::isfinite(epoch.seconds()) && epoch.seconds() >= 0) *outcome.add_epochs() = std::move(epoch);
  }
}

v1::Outcome EventCollector::Succeed(HostConditions conditions) const {
  v1::Outcome outcome;
  outcome.set_state(v1::RUN_STATE_SUCCEEDED);
  v1::Result& result = *outcome.mutable_result() = defaults_;
  if (!result_.epochs().empty()) result.clear_epochs();
  result.MergeFrom(result_);
  if (has_steps_) {
    if (steps_.seconds_size() > 0 && result_.metrics().contains("throughput"))
      AddAssumption(result, "The throughput is that of the steps, in place of the one that was reported.");
    Summarize(steps_, result);
    *outcome.mutable_steps() = steps_;
  }
  if (const v1::Load* best = BestLoad(result_)) {
    for (const auto& [name, metric] : best->result().metrics()) (*result.mutable_metrics())[name] = metric;
    for (const v1::Flag& flag : best->result().flags())
      AddFlag(result, flag.name(), flag.detail(), flag.remedy());
  }
  if (const Distributions& samples = result_.loads().empty() ? distributions_ : of_best_load_;
      !samples.empty()) {
    SummarizeDistributions(samples, result);
    *outcome.mutable_steps()->mutable_distributions() = samples;
  }
  if (result.metrics().empty())
    return MakeOutcome(v1::RUN_STATE_FAILED, reason::kNoResult, child_ + " reported no metric");
  CheckMetrics(result);
  conditions.has_steps = steps_.seconds_size() > 0;
  AddFlags(conditions, result);
  return outcome;
}

}  // namespace regatta
