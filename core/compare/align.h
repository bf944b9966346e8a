#pragma once

#include <span>

#include "core/compare/comparison_row.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Makes the values of each metric comparable within each workload. Values in different units of one kind are
// converted to one of them, with a note. A direction that some runs state, and none contradicts, is given to
// the others.
void AlignMetrics(std::span<v1::Run> runs, Notes& notes);

}  // namespace regatta
