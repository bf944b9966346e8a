#pragma once

#include <string>
#include <string_view>

#include "core/metrics/values.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// A limit on a metric, such as `latency_p99<130ms`, `peak_memory<=16GiB` or `val_accuracy>=88%`. A bare
// number is in the metric's own unit.
class Bound {
 public:
  // Throws on bad syntax.
  explicit Bound(std::string_view text);

  const std::string& metric() const { return target_.metric(); }

  // False if the metric is absent. Throws if its unit is of another kind than the bound's.
  bool Admits(const Metrics& metrics) const;

 private:
  double LimitIn(const std::string& unit) const;

  v1::Target target_;
  std::string unit_;  // Empty if none was typed.
  bool is_percentage_ = false;
};

}  // namespace regatta
