#include "present/text/units.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <cmath>

namespace regatta {

std::string FormatMargin(const v1::Metric& metric) {
  if (!metric.projected_for().empty()) return fmt::format("(projected: {})", metric.projected_for());
  if (!metric.has_high() || metric.value() == 0) return "";
  return fmt::format("±{:.1f}%", 100 * (metric.high() - metric.value()) / std::abs(metric.value()));
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

}  // namespace regatta
