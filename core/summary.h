#pragma once

#include <string_view>

#include "core/interval.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Adds `throughput` and the latency percentiles to the result, from the steps after warm-up. Throws if there
// are none, or if a time is not positive.
void Summarize(const v1::Steps& steps, v1::Result& result);

// The interval of a quantity that cannot be negative ends at zero.
v1::Metric ToMetric(const Estimate& estimate, std::string_view unit);

}  // namespace regatta
