#pragma once

#include <cstdint>

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// The largest batch with which the workload takes two steps, found by doubling and then halving the gap. The
// second step is the first with the optimiser's state in place. It is at most the data's size, and `batch`'s
// maximum.
std::int64_t LargestBatch(const CatalogEntry& entry, const Context& context);

}  // namespace regatta::runner
