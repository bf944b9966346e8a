#pragma once

#include <string_view>

#include "base/standard/interval.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// Adds `throughput` to the result, from the steps after warm-up, and the latency percentiles. Those come from
// `latencies` if there are any, and otherwise from the same steps, unless they are pooled. Throws if there is
// neither a measured step nor a latency, or if a time is not positive.
void Summarize(const v1::Steps& steps, v1::Result& result);

// Whether it has latencies, and no times or work from which a throughput could come.
bool HasOnlyLatencies(const v1::Steps& steps);

// The interval of a quantity that cannot be negative ends at zero.
v1::Metric ToMetric(const Estimate& estimate, std::string_view unit);

}  // namespace regatta
