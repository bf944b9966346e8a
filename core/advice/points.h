#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/compare/bound.h"
#include "core/compare/comparison_row.h"
#include "regatta/v1/advice.pb.h"

namespace regatta {

// The limits that a point must keep.
class PointLimits {
 public:
  explicit PointLimits(const v1::AdviceOptions& options);

  // Whether any is on the time of a request, so that a machine must always be up.
  bool on_latency() const;
  bool Bounds(const std::string& metric) const;

  // Empty if every repeat of the point keeps them.
  std::string WhyMissed(const ComparisonRow& row) const;

 private:
  std::vector<std::pair<std::string, Bound>> bounds_;  // Each with its text.
};

// The measured points that advice may rest on. Each load of a server is one.
class AdvicePoints {
 public:
  // Throws if no run has the request's workload and parameters, and a result.
  AdvicePoints(std::vector<v1::Run> runs, const v1::AdviseRequest& request, Notes& notes);
  AdvicePoints(const AdvicePoints&) = delete;
  AdvicePoints& operator=(const AdvicePoints&) = delete;

  // Where several jobs measured a point on one machine, only the newest is here.
  const RowGroup& rows() const { return rows_; }
  // Each machine that has runs and no row, with the reason.
  const std::map<std::string, std::string>& missing() const { return missing_; }

 private:
  // Drops the runs for which `why_not` gives a reason.
  template <typename WhyNot>
  void Drop(const WhyNot& why_not);
  void KeepRequested(const v1::AdviseRequest& request);

  std::vector<v1::Run> runs_;
  RowGroup rows_;
  std::map<std::string, std::string> missing_;
};

}  // namespace regatta
