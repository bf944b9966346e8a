#pragma once

#include "core/advice/points.h"
#include "core/prices/price.h"

namespace regatta {

// Gives each machine a weighted geometric mean of its speed-ups, over the points that all of them ran. A
// workload's weight is shared evenly among its points, so that a long sweep does not outweigh the rest.
// Throws if the machines share no point.
void AddScores(const RowGroup& rows, const PointLimits& limits, const v1::AdviceOptions& options,
               const PriceList& list, v1::Advice& advice, Notes& notes);

}  // namespace regatta
