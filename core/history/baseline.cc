#include "core/history/baseline.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/robust_statistics.h"

namespace regatta {
namespace {

// A step, or a single job, counts as apart from the rest beyond this many standard errors. One wild job
// among 30 can look like a step of up to 5.2.
constexpr double kFarApart = 6;
// With fewer jobs, the noise is too uncertain to tell a step by.
constexpr std::size_t kFewestForSteps = 8;

// Consecutive jobs at one level.
struct Segment {
  explicit Segment(std::span<const double> levels)
      : count(static_cast<double>(levels.size())), mean(std::reduce(levels.begin(), levels.end()) / count) {
    for (const double level : levels) squares += std::pow(level - mean, 2);
  }

  double count;
  double mean;
  double squares = 0;
};

// Where the levels step, with at least two jobs on each side. Zero if they do not.
std::size_t FindStep(std::span<const double> levels) {
  if (levels.size() < kFewestForSteps) return 0;
  std::size_t best = 0;
  double strongest = kFarApart;
  for (std::size_t place = 2; place + 2 <= levels.size(); ++place) {
    const Segment before(levels.first(place));
    const Segment after(levels.subspan(place));
    const double variance = (before.squares + after.squares) / (before.count + after.count - 2);
    const double strength = std::abs(after.mean - before.mean) /
                            (std::sqrt(variance * ((1 / before.count) + (1 / after.count))) + 1e-12);
    if (strength > strongest) std::tie(best, strongest) = std::pair(place, strength);
  }
  return best;
}

// Takes out the one job that lies furthest from the rest, if it lies far. One accident then does not blind
// the gate, while a machine that has them often still counts as noisy. Returns the job's level.
std::optional<double> RemoveOutlier(std::vector<double>& levels) {
  if (levels.size() < kFewestForSteps) return std::nullopt;
  const double median = Median(levels);
  const auto distance = [&](double level) { return std::abs(level - median); };
  const auto furthest = std::ranges::max_element(levels, {}, distance);
  if (distance(*furthest) <= (kFarApart * RobustSpread(levels)) + 1e-12) return std::nullopt;
  const double outlier = *furthest;
  levels.erase(furthest);
  return outlier;
}

}  // namespace

double Baseline::PredictionError() const { return noise * std::sqrt(1 + (1.0 / jobs)); }

Baseline EstimateBaseline(std::span<const double> levels) {
  Baseline baseline;
  double squares = 0;
  // The segments that are left to look at, with the oldest last.
  for (std::vector pending = {levels}; !pending.empty();) {
    const std::span<const double> part = pending.back();
    pending.pop_back();
    if (const std::size_t step = FindStep(part); step > 0) {
      pending.insert(pending.end(), {part.subspan(step), part.first(step)});
      continue;
    }
    std::vector<double> usual(part.begin(), part.end());
    const std::optional<double> outlier = RemoveOutlier(usual);
    const Segment segment(usual);
    squares += segment.squares;
    baseline.degrees_of_freedom += static_cast<int>(usual.size()) - 1;
    baseline.level = segment.mean;
    baseline.jobs = static_cast<int>(usual.size());
    baseline.possible_new_level = outlier == part.back() ? outlier : std::nullopt;
  }
  baseline.noise = std::sqrt(squares / baseline.degrees_of_freedom);
  return baseline;
}

}  // namespace regatta
