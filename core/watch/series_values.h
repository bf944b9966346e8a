#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/watch/detector.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The measure of speed that is watched in a result. Empty if it has none.
std::string WatchedSpeed(const v1::Result& result);

// Its speed, and then by name the metrics that are always watched, have a stated direction, or were named
// with --metric and have a known one.
std::vector<std::string> WatchedMetrics(const v1::Run& run);

// Whether a flag says that something temporary, such as another program, slowed the run down.
bool IsDisturbed(const v1::Run* run);

// The `timing` that a series of this metric follows, as in Watch. An accuracy follows none, since it does not
// depend on how steps are timed.
std::string TimingFor(const std::string& metric, const v1::Result& result);

// Between a metric's value and its level, which is as in Watch. A value below 0 counts as 0.
double ToLevel(double value, Better better);
double FromLevel(double level, Better better);

// What the runs of one job say of one series.
struct SeriesValue {
  // Changes the unit and the level. Returns false, and changes nothing, if the other unit measures something
  // else.
  bool ConvertTo(const std::string& other_unit);

  std::string point;  // Names the work. It is the same in every job.
  std::string metric;
  std::string unit;
  Observation observation;
  const v1::Run* run = nullptr;  // The repeat that is nearest to the median.
};

// For each machine and point, the values of the metrics that are watched: by their definition, or because a
// user stated which way is better. Repeats with a flag count only if there are no others. The flags
// `launch-bound`, `emulated-precision` and `short-for-energy` are ignored, since every run of the point has
// them.
std::vector<SeriesValue> ExtractSeriesValues(std::span<const v1::Run> runs, const v1::JobSpec& spec = {});

}  // namespace regatta
