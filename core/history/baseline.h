#pragma once

#include <optional>
#include <span>

namespace regatta {

// How many of its newest jobs make a point's baseline.
inline constexpr int kBaselineJobs = 30;

// What a point's history says about the next job. Levels are as in Watch: logarithms, in which higher is
// worse.
struct Baseline {
  // The standard deviation of the difference between `level` and a new job's.
  double PredictionError() const;

  double level = 0;
  int jobs = 0;      // How many `level` is the mean of.
  double noise = 0;  // The standard deviation between jobs.
  int degrees_of_freedom = 0;
  // The newest job's level, if it lies far from the rest. It is too early to tell a change from an accident.
  std::optional<double> possible_new_level;
};

// From at least two levels, the oldest first. If they have stepped to another level, as after a change that
// was merged, only the jobs since the step give the level. The noise comes from both sides of the step.
Baseline EstimateBaseline(std::span<const double> levels);

}  // namespace regatta
