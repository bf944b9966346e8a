#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/metrics/better.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// What can be told from a unit's spelling. Units with the same base measure the same kind of thing.
struct UnitInfo {
  std::string base;   // `s` for `ms`, `GFLOP/s` for `TFLOPS`, `images/s` for `img/min`.
  double factor = 1;  // Multiplies a value to give it in the base.
  // Lower for time, memory, money, power and energy. Higher for anything per one of those but memory.
  std::optional<Better> better;
};

// A unit that is not known is its own base.
UnitInfo DescribeUnit(std::string_view unit);

// What multiplies a value in `from` to give it in `to`. Absent if they measure different things.
std::optional<double> ConversionFactor(std::string_view from, std::string_view to);

// The metric and its interval in another unit. Absent if that measures a different thing.
std::optional<v1::Metric> Convert(const v1::Metric& metric, std::string_view unit);

}  // namespace regatta
