#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/metrics/better.h"
#include "regatta/v1/history.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Runs that measured the same point, from any number of jobs.
struct RunsOfPoint {
  v1::MeasuredPoint point;
  std::vector<v1::Run> runs;
};

v1::MeasuredPoint PointOf(const v1::Run& run);

// The runs of one stored point, by the parameters that they have once each load counts as a point of its own.
// Runs without loads all come under one key.
std::map<std::string, RunsOfPoint> SplitByLoad(std::vector<v1::Run> runs);

// What a gate judges in a result, the most telling first: its measures of speed, and the metrics that a user
// named or gave a direction. A command's wall time counts only if there is nothing else.
std::vector<std::string> GatedMetrics(const v1::Run& run);

// What one job measured of one metric at one point.
struct JobValue {
  std::int64_t job = 0;
  double median = 0;
  std::vector<double> repeats;
  std::vector<std::string> flags;
  bool disturbed = false;  // Something temporary, such as another program, slowed every repeat down.
  std::string timing;      // As in Watch.
};

struct MetricValues {
  std::string unit;
  Better better = Better::kNeither;
  std::vector<JobValue> jobs;  // By id.
};

// The unit and the direction are those of `like` or, without it, those of the newest run that has the metric.
// Values that cannot be converted to that unit are left out. So are disturbed repeats, if a job has others.
MetricValues ValuesByJob(std::span<const v1::Run> runs, const std::string& metric,
                         const MetricValues* like = nullptr);

// The same for every run: units that cannot be converted into each other get an entry each, the newest first.
std::vector<MetricValues> ValuesByUnit(std::vector<v1::Run> runs, const std::string& metric);

}  // namespace regatta
