#pragma once

#include <memory>

#include "core/formats/common/format.h"

namespace regatta {

// Finds the metric of one --metric option. Throws if its name, direction or expression is bad.
std::unique_ptr<LogParser> MakePatternParser(const v1::MetricPattern& pattern);

}  // namespace regatta
