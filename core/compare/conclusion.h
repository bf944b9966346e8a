#pragma once

#include "core/compare/comparison_row.h"

namespace regatta {

// Says in sentences what a ranked field shows: who leads and how surely, and who is cheapest and most frugal.
// The group must say what it is ranked by.
void Conclude(const RowGroup& ranked, v1::Comparison::Group& group);

}  // namespace regatta
