#pragma once

#include "core/compare/comparison_row.h"

namespace regatta {

// Adds sentences that say which row leads and how surely, and which is cheapest and most frugal. The group's
// `by` must be set.
void Conclude(const RowGroup& ranked, v1::Comparison::Group& group);

}  // namespace regatta
