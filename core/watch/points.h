#pragma once

#include <span>
#include <string>
#include <vector>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Names a task's work in the same way in every job of the schedule with this spec. A new version of an upload
// keeps the name, so that an edit of a script continues its series.
std::string PointName(const v1::Task& task, const v1::JobSpec& spec);

// The repeats of one point on one machine.
struct PointRuns {
  // Whether any of them has the metric.
  bool Has(const std::string& metric) const;

  // The one that shows best what happened: one with a result, or else one that failed, or else any.
  const v1::Run& Example() const;

  // Why they lack a metric, as the rest of a sentence.
  std::string WhyAbsent() const;

  // Sentences about what of them can never be watched.
  std::vector<std::string> NotWatched() const;

  std::string name;
  std::vector<const v1::Run*> runs;
};

// Of one agent. The other nodes of its gangs are left out.
std::vector<PointRuns> GroupByPoint(std::span<const v1::Run> runs, const std::string& agent,
                                    const v1::JobSpec& spec);

}  // namespace regatta
