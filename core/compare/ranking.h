#pragma once

#include <optional>
#include <string>

#include "core/compare/comparison_row.h"

namespace regatta {

// The best measure of speed that any row of a group has.
std::string SpeedMetric(const RowGroup& rows);

// Sorts a group with the best first. Gives each row its speed-up over the baseline, the settings in which it
// differs from the baseline, and whether any other row beats it on both speed and cost.
void Rank(RowGroup& rows, const std::string& by, const std::string& baseline, Notes& notes);

// Whether `a` ranks ahead of `b`. A row that lacks the metric ranks behind all that have it.
bool RanksAhead(const ComparisonRow& a, const ComparisonRow& b, const std::string& by);

// The price of the same work, in an arbitrary unit that is only good for comparing the rows of one group.
// Absent without a price or a speed.
std::optional<double> CostOfWork(const ComparisonRow& row, const std::string& speed);

// The row whose speed-up is 1: the worst of those on the baseline machine, or of all. Null if there is none.
const ComparisonRow* FindBaseline(const RowGroup& ranked, const std::string& by, const std::string& baseline);

// Whether a ratio of the two rows' metric is meaningful. It is not if their units or directions differ, or if
// one label such as `fp32` stood for two precisions.
bool AreComparable(const ComparisonRow& a, const ComparisonRow& b, const std::string& by);

// How many times better `a` is than `b`. They must be comparable.
double TimesBetter(const ComparisonRow& a, const ComparisonRow& b, const std::string& by);

}  // namespace regatta
