#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/watch/detector.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The metric that says how fast a run was: its throughput, or else a time. Empty if it has none.
std::string SpeedOf(const v1::Result& result);

// The `timing` that a series of this metric follows, as in Watch. An accuracy follows none, since it does not
// depend on how steps are timed.
std::string TimingFor(const std::string& metric, const v1::Result& result);

// Between a metric's value and its level, which is as in Watch.
double ToLevel(double value, const std::string& metric, const std::string& unit);
double FromLevel(double level, const std::string& metric, const std::string& unit);

// What the runs of one job say of one series.
struct SeriesValue {
  std::string point;  // Names the work. It is the same in every job.
  std::string metric;
  std::string unit;
  Observation observation;
  const v1::Run* run = nullptr;  // The repeat that is nearest to the median.
};

// For each machine and point, the values of the metrics that are watched. Repeats with a flag count only if
// there are no others. The flags `launch-bound`, `emulated-precision` and `short-for-energy` are ignored,
// since every run of the point has them.
std::vector<SeriesValue> ExtractSeriesValues(std::span<const v1::Run> runs);

}  // namespace regatta
