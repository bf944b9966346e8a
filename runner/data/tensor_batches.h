#pragma once

#include <memory>
#include <optional>

#include "runner/catalog/catalog.h"
#include "runner/data/batches.h"

namespace regatta::runner {

// These batches, over and over.
std::unique_ptr<Batches> CycleOf(std::vector<Batch> batches);

// Batches of a data set that lies whole on the device. With a seed, each pass is shuffled anew.
std::unique_ptr<Batches> TensorBatches(const Context& context, Batch all, std::optional<std::uint64_t> seed);

}  // namespace regatta::runner
