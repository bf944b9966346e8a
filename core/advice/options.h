#pragma once

#include <vector>

#include "core/advice/points.h"
#include "core/advice/sizing.h"
#include "core/prices/price.h"

namespace regatta {

// An option, and the measurement behind it.
struct MeasuredOption {
  v1::Advice::Option option;
  const ComparisonRow* row;
};

// Each machine's cheapest point under each plan that it has a price for, the cheapest first. A machine or a
// plan without one goes into the advice's exclusions. Throws if the points are not all of the same work.
std::vector<MeasuredOption> FindOptions(const RowGroup& rows, const Sizing& sizing, const PointLimits& limits,
                                        const v1::AdviceOptions& options, const PriceList& list,
                                        v1::Advice& advice);

// One for each plan: today's price, or else the one that the run kept.
std::vector<v1::Price> PricesOf(const ComparisonRow& row, const PriceList& list);

void Exclude(v1::Advice& advice, const std::string& machine, const std::string& reason);

}  // namespace regatta
