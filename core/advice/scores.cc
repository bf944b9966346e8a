#include "core/advice/scores.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/partition.h"
#include "base/suggest.h"
#include "core/advice/options.h"
#include "core/compare/ranking.h"
#include "core/metrics/direction.h"
#include "core/metrics/quantity.h"

namespace regatta {
namespace {

// The logarithm of a speed, and of its interval's ends.
struct LogSpeed {
  void Add(const LogSpeed& other, double weight) {
    value += weight * other.value;
    low += weight * other.low;
    high += weight * other.high;
    has_interval &= other.has_interval;
  }

  double value = 0;
  double low = 0;
  double high = 0;
  bool has_interval = true;
};

using SpeedByMachine = std::map<std::string, LogSpeed>;

LogSpeed LogSpeedOf(const ComparisonRow& row, const std::string& by) {
  const v1::Metric& metric = *row.Find(by);
  const double sign = DirectionOf(by, metric) == Better::kLower ? -1 : 1;
  const auto log_of = [&](double value) { return sign * std::log(std::max(value, metric.value() / 100)); };
  const auto [low, high] = std::minmax({log_of(metric.low()), log_of(metric.high())});
  return {.value = log_of(metric.value()), .low = low, .high = high, .has_interval = metric.has_low()};
}

// Each machine's speed at one point, on its fastest device. Empty if the point cannot count, and then it is
// among the exclusions.
SpeedByMachine SpeedsAt(RowGroup point, const std::set<std::string>& machines, const PointLimits& limits,
                        v1::Advice& advice) {
  const std::string name(absl::StripAsciiWhitespace(point[0].summary.workload() + " " +
                                                    FormatParams(point[0].summary.params())));
  const std::string by = SpeedMetric(point);
  std::ranges::stable_sort(point, [&](const auto& a, const auto& b) { return RanksAhead(a, b, by); });
  std::map<std::string, std::string> lacking;
  for (const std::string& machine : machines) lacking[machine] = "no result";
  SpeedByMachine speeds;
  for (const ComparisonRow& row : point) {
    const std::string why = AreComparable(row, point[0], by) ? limits.WhyMissed(row) : "no comparable " + by;
    if (why.empty()) {
      speeds.try_emplace(row.summary.machine(), LogSpeedOf(row, by));
      lacking.erase(row.summary.machine());
    } else if (lacking.contains(row.summary.machine())) {
      lacking[row.summary.machine()] = why;
    }
  }
  if (lacking.empty()) return speeds;
  const auto& [machine, why] = *lacking.begin();
  Exclude(advice, "",
          fmt::format("{} is in no score: {} on {}{}", name, why, machine,
                      lacking.size() > 1 ? fmt::format(" and {} more", lacking.size() - 1) : ""));
  return {};
}

std::map<std::string, double> WeightsOf(const RowGroup& rows, const v1::AdviceOptions& options) {
  std::map<std::string, double> weights;
  std::vector<std::string> names;
  for (const ComparisonRow& row : rows) {
    if (weights.emplace(row.summary.workload(), 1).second) names.push_back(row.summary.workload());
  }
  for (const auto& [name, weight] : options.weights()) {
    const auto found = weights.find(absl::AsciiStrToLower(name));
    if (found == weights.end())
      throw Invalid("no result is of the workload '{}'; {}", name, Suggest(name, names));
    if (!std::isfinite(weight) || weight < 0 || weight > 1e9)
      throw Invalid("a weight takes 0 to 1e9, not {}", weight);
    found->second = weight;
  }
  if (std::ranges::all_of(weights, [](const auto& each) { return each.second == 0; }))
    throw Invalid("every workload has the weight 0, so there is nothing to score");
  return weights;
}

void ConcludeScores(std::size_t points, v1::Advice& advice) {
  const v1::Advice::Score& best = advice.scores(0);
  if (advice.scores_size() == 1) {
    advice.add_conclusions(
        fmt::format("Only {} has results, so there is nothing to score it against.", best.machine()));
    return;
  }
  std::string sentence = fmt::format(
      "Over {}, {} has the highest score{}.", Count(points, "point"), best.machine(),
      best.machine() == advice.baseline()
          ? ""
          : fmt::format(": {} times {}", FormatQuantity(best.score().value(), ""), advice.baseline()));
  const auto rivals = std::ranges::subrange(advice.scores().begin() + 1, advice.scores().end());
  const auto rival = std::ranges::find_if(rivals, [&](const v1::Advice::Score& each) {
    return each.score().value() == best.score().value() ||
           (best.score().has_low() && each.score().has_high() && each.score().high() >= best.score().low());
  });
  const bool tested =
      std::ranges::all_of(advice.scores(), [](const auto& each) { return each.score().has_low(); });
  const bool holds = rival == rivals.end();
  advice.add_conclusions(std::move(sentence));
  if (!holds) {
    advice.add_conclusions(fmt::format(
        "It is a tie: within the measurements' intervals, {} could be as fast.", rival->machine()));
  } else {
    advice.add_conclusions(tested ? "That holds across the measurements' intervals."
                                  : "Some results have no interval, so whether that holds is untested.");
  }
  const char* unless_tied = tested ? "clear" : "untested";
  if (advice.options().empty()) advice.set_lead(holds ? unless_tied : "unclear");
}

struct SuiteSpeeds {
  std::map<std::string, SpeedByMachine> workloads;
  SpeedByMachine overall;
  std::size_t points = 0;
};

SuiteSpeeds AverageSpeeds(const RowGroup& rows, const PointLimits& limits, const v1::AdviceOptions& options,
                          v1::Advice& advice, Notes& notes) {
  std::set<std::string> machines;
  for (const ComparisonRow& row : rows) machines.insert(row.summary.machine());
  const std::map<std::string, double> weights = WeightsOf(rows, options);
  std::map<std::string, std::vector<SpeedByMachine>> shared;
  for (const RowGroup& point : Partition(rows, [](const ComparisonRow& row) {
         return std::pair(row.summary.workload(), FormatParams(row.summary.params()));
       })) {
    const std::string& workload = point[0].summary.workload();
    if (weights.at(workload) == 0) continue;
    if (SpeedByMachine speeds = SpeedsAt(point, machines, limits, advice); !speeds.empty())
      shared[workload].push_back(std::move(speeds));
  }
  if (shared.empty())
    throw Invalid(
        "no point was run by all of {}, so they have no score; leave some out with --on, or give --demand",
        fmt::join(machines, ", "));
  double total_weight = 0;
  for (const auto& [workload, points] : shared) total_weight += weights.at(workload);
  SuiteSpeeds suite;
  std::vector<std::string> shares;
  for (const auto& [workload, points] : shared) {
    const double share = weights.at(workload) / total_weight;
    shares.push_back(fmt::format("{} {:.3g}% ({})", workload, 100 * share, Count(points.size(), "point")));
    suite.points += points.size();
    for (const SpeedByMachine& point : points) {
      for (const auto& [machine, speed] : point) {
        suite.workloads[workload][machine].Add(speed, 1 / static_cast<double>(points.size()));
        suite.overall[machine].Add(speed, share / static_cast<double>(points.size()));
      }
    }
  }
  notes.insert(fmt::format(
      "A score is a geometric mean of speed-ups, each on the machine's fastest device. The weights are: {}.",
      fmt::join(shares, ", ")));
  return suite;
}

}  // namespace

void AddScores(const RowGroup& rows, const PointLimits& limits, const v1::AdviceOptions& options,
               const PriceList& list, v1::Advice& advice, Notes& notes) {
  const SuiteSpeeds suite = AverageSpeeds(rows, limits, options, advice, notes);
  std::vector<std::string> machines;
  for (const auto& [machine, speed] : suite.overall) machines.push_back(machine);
  std::ranges::stable_sort(machines, std::greater(),
                           [&](const std::string& each) { return suite.overall.at(each).value; });
  advice.set_baseline(options.baseline().empty() ? machines.back() : options.baseline());
  if (!suite.overall.contains(advice.baseline()))
    throw Invalid("no result is from the machine '{}'; {}", advice.baseline(),
                  Suggest(advice.baseline(), machines));

  const double base = suite.overall.at(advice.baseline()).value;
  for (const std::string& machine : machines) {
    const LogSpeed& speed = suite.overall.at(machine);
    v1::Advice::Score& score = *advice.add_scores();
    score.set_machine(machine);
    score.mutable_score()->set_unit("x");
    score.mutable_score()->set_value(std::exp(speed.value - base));
    if (speed.has_interval) {
      score.mutable_score()->set_low(std::exp(speed.low - base));
      score.mutable_score()->set_high(std::exp(speed.high - base));
    }
    for (const auto& [workload, speeds] : suite.workloads)
      (*score.mutable_workloads())[workload] =
          std::exp(speeds.at(machine).value - speeds.at(advice.baseline()).value);
    const auto row =
        std::ranges::find(rows, machine, [](const ComparisonRow& each) { return each.summary.machine(); });
    if (const std::vector<v1::Price> prices = PricesOf(*row, list); !prices.empty())
      *score.mutable_price() = prices[0];
  }
  for (const ComparisonRow& row : rows) {
    if (!row.summary.imported_from().empty())
      notes.insert("Imported results were not measured by this server.");
    if (!row.summary.flags().empty())
      notes.insert(fmt::format("A result of {} is flagged: {}.", row.summary.machine(),
                               fmt::join(row.summary.flags(), ", ")));
  }
  ConcludeScores(suite.points, advice);
}

}  // namespace regatta
