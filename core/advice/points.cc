#include "core/advice/points.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/partition.h"
#include "core/compare/align.h"
#include "core/metrics/quantity.h"
#include "core/plan/loads.h"
#include "core/plan/stopping.h"
#include "core/results/loads.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

// The times of a load describe only the requests that succeeded.
constexpr double kMostErrors = 0.01;

bool MissedItsOwnLimits(const v1::Run& run) {
  return run.result().loads_size() == 1 && run.result().loads(0).has_within_limits() &&
         !run.result().loads(0).within_limits();
}

// A search's trials above its answer may have had a queue that was still growing, so they are left out.
std::vector<v1::Run> EachLoadOf(std::vector<v1::Run> runs) {
  std::vector<v1::Run> points;
  for (v1::Run& run : runs) {
    if (run.node() > 0 || run.task().has_contest()) continue;
    if (run.result().loads().empty()) {
      points.push_back(std::move(run));
      continue;
    }
    std::vector<v1::Run> loads = RunsOfLoads(run);
    if (SearchesForRate(run.task()) && !std::ranges::all_of(loads, MissedItsOwnLimits))
      std::erase_if(loads, MissedItsOwnLimits);
    for (v1::Run& load : loads) {
      // The best load also stands for the search, so that its repeats make one row.
      if (SearchesForRate(run.task()) && load.result().loads(0).best()) *load.mutable_task() = run.task();
      points.push_back(std::move(load));
    }
  }
  return points;
}

std::string ParameterOf(const v1::Run& run, const std::string& name) {
  if (name == "device") return run.task().device();
  return Lookup(PointParams(run.task()), name);
}

}  // namespace

PointLimits::PointLimits(const v1::AdviceOptions& options) {
  for (const std::string& entry : options.limits()) {
    for (const std::string_view text : absl::StrSplit(entry, ',', absl::SkipWhitespace()))
      bounds_.emplace_back(absl::StripAsciiWhitespace(text), Bound(absl::StripAsciiWhitespace(text)));
  }
}

bool PointLimits::on_latency() const {
  static const RE2 kTimeOfARequest("ttft|tpot|itl|latency");
  return std::ranges::any_of(
      bounds_, [](const auto& each) { return RE2::PartialMatch(each.second.metric(), kTimeOfARequest); });
}

bool PointLimits::Bounds(const std::string& metric) const {
  return std::ranges::any_of(bounds_, [&](const auto& each) { return each.second.metric() == metric; });
}

std::string PointLimits::WhyMissed(const ComparisonRow& row) const {
  for (const v1::Run* run : row.runs) {
    const Metrics& metrics = run->result().metrics();
    for (const auto& [text, bound] : bounds_) {
      if (bound.Admits(metrics)) continue;
      const auto found = metrics.find(bound.metric());
      if (found == metrics.end()) return fmt::format("{} was not measured", bound.metric());
      return fmt::format("{} is {}, which misses {}", bound.metric(),
                         FormatQuantity(found->second.value(), found->second.unit()), text);
    }
    // Failed requests make a load invalid too, and have a rule of their own below.
    if (const auto flag = std::ranges::find(run->result().flags(), "invalid", &v1::Flag::name);
        flag != run->result().flags().end() && !metrics.contains("error_rate"))
      return fmt::format("its result is invalid: {}", flag->detail());
    if (!on_latency() && MissedItsOwnLimits(*run)) return "it missed the latency limits that it was run with";
    if (const double errors = ValueOf(metrics, "error_rate").value_or(0);
        errors > kMostErrors && !Bounds("error_rate"))
      return fmt::format("{} of its requests failed", FormatQuantity(errors, "fraction"));
  }
  return "";
}

template <typename WhyNot>
void AdvicePoints::Drop(const WhyNot& why_not) {
  std::erase_if(runs_, [&](const v1::Run& run) {
    const std::string why = why_not(run);
    if (!why.empty() && !run.machine().empty()) missing_[run.machine()] = why;
    return !why.empty();
  });
}

void AdvicePoints::KeepRequested(const v1::AdviseRequest& request) {
  if (!request.workload().empty()) {
    Drop([&](const v1::Run& run) {
      return absl::EqualsIgnoreCase(run.task().workload(), request.workload())
                 ? ""
                 : "it did not run " + request.workload();
    });
    if (runs_.empty()) throw NotFound("none of these results is of the workload '{}'", request.workload());
  }
  for (const auto& param :
       std::map<std::string, std::string>(request.params().begin(), request.params().end())) {
    std::set<std::string> measured;
    Drop([&](const v1::Run& run) {
      const std::string value = ParameterOf(run, absl::AsciiStrToLower(param.first));
      if (!value.empty()) measured.insert(value);
      return absl::EqualsIgnoreCase(value, param.second)
                 ? ""
                 : fmt::format("it was not measured with {}={}", param.first, param.second);
    });
    if (runs_.empty())
      throw NotFound("none of these results has {}={}{}{}", param.first, param.second,
                     measured.empty() ? "" : "; they have ", fmt::join(measured, ", "));
  }
}

AdvicePoints::AdvicePoints(std::vector<v1::Run> runs, const v1::AdviseRequest& request, Notes& notes)
    : runs_(EachLoadOf(std::move(runs))) {
  KeepRequested(request);
  const std::size_t count = runs_.size();
  Drop([](const v1::Run& run) {
    if (run.state() == v1::RUN_STATE_SUCCEEDED) return std::string();
    return fmt::format("it has no result: {}{}{}", StateName(run.state()), run.message().empty() ? "" : ", ",
                       run.message());
  });
  if (runs_.empty()) throw Invalid("no run has succeeded, so there is nothing to advise on");
  if (runs_.size() < count)
    notes.insert(fmt::format("Left out for lack of a result: {} of {} runs.", count - runs_.size(), count));

  AlignMetrics(runs_, notes);
  const RowGroup all = MakeRows(runs_, /*drop_extremes=*/false, notes);
  if (all.size() > limits::kRowsRanked)
    throw Invalid("advice may rest on {} points, not {}; narrow it with --on or NAME=VALUE",
                  limits::kRowsRanked, all.size());
  for (const RowGroup& same : Partition(all, [](const ComparisonRow& row) {
         return std::tuple(row.summary.machine(), row.summary.device(), row.summary.workload(),
                           FormatParams(row.summary.params()));
       })) {
    rows_.push_back(
        *std::ranges::max_element(same, {}, [](const ComparisonRow& row) { return row.summary.job_id(); }));
    missing_.erase(rows_.back().summary.machine());
    if (same.size() > 1) notes.insert("Where several jobs measured a point, the newest counts.");
  }
}

}  // namespace regatta
