#include "core/history/check.h"

#include <boost/math/distributions/students_t.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/robust_statistics.h"
#include "core/compare/significance.h"
#include "core/history/baseline.h"
#include "core/history/job_values.h"
#include "core/watch/points.h"
#include "core/watch/series_values.h"

namespace regatta {
namespace {

// The chance that noise fails a whole job. It is divided between the job's comparisons.
constexpr double kFalseFailures = 0.005;
// The chance that a point is called `ok` although it has lost just more than is allowed.
constexpr double kFalsePasses = 0.05;
// With fewer jobs, the history says so little about the noise that the repeats are asked too.
constexpr std::size_t kShortHistory = 5;

// A point's value and the baseline's, which are yet to be judged.
struct PendingCheck {
  v1::PointCheck check;
  Better better = Better::kHigher;
  JobValue own;
  std::vector<JobValue> history;
};

double OneSidedT(int degrees_of_freedom, double chance) {
  return quantile(boost::math::students_t(degrees_of_freedom), 1 - chance);
}

// The share by which a value is worse than another, from the difference of their levels.
double LossOf(double difference, Better better) {
  return better == Better::kLower ? std::expm1(difference) : -std::expm1(-difference);
}

bool RepeatsClearlyDiffer(const PendingCheck& pending) {
  std::vector<double> before;
  for (const JobValue& job : pending.history)
    before.insert(before.end(), job.repeats.begin(), job.repeats.end());
  const auto usable = [](const std::vector<double>& values) {
    return values.size() >= 2 && std::ranges::min(values) > 0;
  };
  return pending.history.size() < kShortHistory && usable(before) && usable(pending.own.repeats) &&
         ClearlyDiffer(before, pending.own.repeats);
}

void JudgeAgainstOneJob(PendingCheck& pending, double allowed_loss) {
  v1::PointCheck& check = pending.check;
  const double usual = pending.history[0].median;
  check.set_baseline(usual);
  check.set_loss(
      LossOf(ToLevel(pending.own.median, pending.better) - ToLevel(usual, pending.better), pending.better));
  if (check.loss() > allowed_loss && RepeatsClearlyDiffer(pending)) {
    check.set_verdict(check_verdict::kSlower);
  } else {
    check.set_verdict(check_verdict::kNoBaseline);
    check.set_detail("one job says nothing of the noise; the baseline needs at least two");
  }
}

void JudgeAgainstHistory(PendingCheck& pending, double allowed_loss, double false_failures) {
  std::vector<double> levels;
  std::vector<double> repeats;
  for (const JobValue& job : pending.history) {
    levels.push_back(ToLevel(job.median, pending.better));
    repeats.push_back(static_cast<double>(job.repeats.size()));
  }
  const Baseline baseline = EstimateBaseline(levels);
  // A job with fewer repeats than the baseline's is noisier than they are.
  const double error =
      baseline.PredictionError() *
      std::sqrt(std::max(Median(repeats) / static_cast<double>(pending.own.repeats.size()), 1.0));
  const double noise_bound = OneSidedT(baseline.degrees_of_freedom, false_failures) * error;
  const double pass_bound = OneSidedT(baseline.degrees_of_freedom, kFalsePasses) * error;
  const double level = ToLevel(pending.own.median, pending.better);
  const auto verdict_against = [&](double usual) {
    const double difference = level - usual;
    const double loss = LossOf(difference, pending.better);
    const bool is_clear = std::abs(difference) > noise_bound || RepeatsClearlyDiffer(pending);
    if (is_clear && std::abs(loss) > allowed_loss)
      return loss > 0 ? check_verdict::kSlower : check_verdict::kFaster;
    return LossOf(difference + pass_bound, pending.better) <= allowed_loss ? check_verdict::kOk
                                                                           : check_verdict::kInconclusive;
  };

  v1::PointCheck& check = pending.check;
  check.set_baseline(FromLevel(baseline.level, pending.better));
  check.set_loss(LossOf(level - baseline.level, pending.better));
  check.set_noise(baseline.noise);
  check.set_verdict(verdict_against(baseline.level));
  if (const std::optional<double> newest = baseline.possible_new_level;
      newest &&
      (verdict_against(*newest) == check_verdict::kSlower) != (check.verdict() == check_verdict::kSlower)) {
    check.set_verdict(check_verdict::kInconclusive);
    check.set_detail(fmt::format("the baseline's newest job, {}, is far from its others; run it again",
                                 pending.history.back().job));
  } else if (baseline.degrees_of_freedom + 1 > baseline.jobs) {
    check.set_detail(fmt::format("the baseline has changed, and its last {} jobs count", baseline.jobs));
  }
}

void JudgePending(PendingCheck& pending, double allowed_loss, double false_failures) {
  pending.history.size() == 1 ? JudgeAgainstOneJob(pending, allowed_loss)
                              : JudgeAgainstHistory(pending, allowed_loss, false_failures);
  if (pending.own.disturbed && pending.check.verdict() == check_verdict::kSlower) {
    pending.check.set_detail(
        fmt::format("it is flagged {}, so a rerun may pass", fmt::join(pending.own.flags, " and ")));
  }
}

// For runs that gave no value of the metric.
void JudgeAbsence(const RunsOfPoint& own, bool has_baseline, v1::PointCheck& check) {
  PointRuns repeats;
  for (const v1::Run& run : own.runs) repeats.runs.push_back(&run);
  const bool skipped =
      std::ranges::all_of(own.runs, [](const v1::Run& run) { return run.state() == v1::RUN_STATE_SKIPPED; });
  check.set_verdict(skipped && !has_baseline ? check_verdict::kSkipped : check_verdict::kNoResult);
  if (!repeats.Example().has_result()) {
    check.set_detail(repeats.WhyAbsent());
  } else {
    check.set_detail(check.metric().empty() ? "it has no measure of speed; choose a metric with --metric"
                                            : "the run does not report it");
  }
}

// Gives a verdict to whatever cannot be compared.
PendingCheck PrepareCheck(const RunsOfPoint& own, std::span<const v1::Run> baseline,
                          const std::string& metric, const std::string& why_no_baseline) {
  const MetricValues values = ValuesByJob(own.runs, metric);
  PendingCheck pending{.better = values.better};
  v1::PointCheck& check = pending.check;
  *check.mutable_point() = own.point;
  check.set_metric(metric);
  check.set_unit(values.unit);
  if (values.jobs.empty()) {
    JudgeAbsence(own, !baseline.empty(), check);
    return pending;
  }
  pending.own = values.jobs[0];
  check.set_value(pending.own.median);

  pending.history = ValuesByJob(baseline, metric, &values).jobs;
  const std::size_t timed_otherwise =
      std::erase_if(pending.history, [&](const JobValue& job) { return job.timing != pending.own.timing; });
  // A machine that is always disturbed has only such jobs to go by.
  if (2 * std::ranges::count_if(pending.history, &JobValue::disturbed) < std::ssize(pending.history))
    std::erase_if(pending.history, [](const JobValue& job) { return job.disturbed; });
  check.set_baseline_jobs(static_cast<int>(pending.history.size()));

  const auto has_failed = [](const v1::Run& run) { return run.state() == v1::RUN_STATE_FAILED; };
  const auto is_negative = [](const JobValue& job) { return job.median < 0; };
  if (const auto failed = std::ranges::find_if(own.runs, has_failed); failed != own.runs.end()) {
    check.set_verdict(check_verdict::kNoResult);
    check.set_detail(fmt::format("its repeat in run {} failed as {}", failed->id(), failed->reason()));
  } else if (values.better == Better::kNeither || is_negative(pending.own) ||
             std::ranges::any_of(pending.history, is_negative)) {
    check.set_verdict(check_verdict::kNoResult);
    check.set_detail("a loss cannot be measured in a metric that is negative, or has no direction");
  } else if (const Better before = ValuesByJob(baseline, metric).better;
             !pending.history.empty() && before != Better::kNeither && before != values.better) {
    check.set_verdict(check_verdict::kNoBaseline);
    check.set_detail("the baseline gives this metric the opposite direction");
  } else if (pending.history.empty()) {
    check.set_verdict(check_verdict::kNoBaseline);
    check.set_detail(timed_otherwise > 0 ? "the baseline's steps were timed in another way"
                                         : why_no_baseline);
  }
  return pending;
}

}  // namespace

std::vector<v1::PointCheck> CheckPoints(std::vector<PointToCheck> points, double allowed_loss) {
  std::vector<PendingCheck> all;
  for (PointToCheck& point : points) {
    if (point.metrics.empty()) point.metrics = {""};
    std::map<std::string, RunsOfPoint> baseline = SplitByLoad(std::move(point.baseline));
    for (const auto& [params, own] : SplitByLoad(std::move(point.runs))) {
      for (const std::string& metric : point.metrics)
        all.push_back(PrepareCheck(own, baseline[params].runs, metric, point.why_no_baseline));
    }
  }
  const auto is_open = [](const PendingCheck& each) { return each.check.verdict().empty(); };
  const auto comparisons = static_cast<double>(std::ranges::count_if(all, is_open));
  std::vector<v1::PointCheck> checks;
  for (PendingCheck& each : all) {
    if (is_open(each)) JudgePending(each, allowed_loss, kFalseFailures / comparisons);
    checks.push_back(std::move(each.check));
  }
  return checks;
}

bool FailsGate(const v1::PointCheck& point, const GateRules& rules) {
  return point.verdict() == check_verdict::kSlower || point.verdict() == check_verdict::kNoResult ||
         (rules.require_verdict && point.verdict() == check_verdict::kInconclusive);
}

int GateStatus(std::span<const v1::PointCheck> points, const GateRules& rules) {
  const auto count = [&](std::string_view verdict) {
    return std::ranges::count(points, verdict, &v1::PointCheck::verdict);
  };
  if (count(check_verdict::kSkipped) == std::ssize(points) ||
      std::ranges::any_of(points, [&](const v1::PointCheck& point) { return FailsGate(point, rules); }))
    return 1;
  return count(check_verdict::kNoBaseline) > 0 && !rules.allow_no_baseline ? 2 : 0;
}

}  // namespace regatta
