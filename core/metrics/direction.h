#pragma once

#include <optional>
#include <string_view>

#include "core/metrics/better.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Which way a metric is better: as its user stated, or else by its definition or its unit. The unit wins if
// it is not the defined one, as for a throughput in ms/step. Absent if none of them says.
std::optional<Better> KnownDirection(std::string_view name, const v1::Metric& metric);

// The rule for the rest, which earlier releases applied to every metric: lower for a loss, a name that ends
// in
// `_to_target` and a few units, and otherwise higher.
Better AssumedDirection(std::string_view name, std::string_view unit);

// The known direction, or else the assumed one.
Better DirectionOf(std::string_view name, const v1::Metric& metric);

}  // namespace regatta
