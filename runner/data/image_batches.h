#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "runner/catalog/catalog.h"
#include "runner/data/batches.h"
#include "runner/datasets/image_set.h"

namespace regatta::runner {

enum class Order : std::uint8_t { kAsListed, kShuffled };

// Makes a batch from its images, which are on the device as [N, 3, side, side] from 0 to 1.
using Collate = std::function<Batch(const at::Tensor& images, const std::vector<Example>& examples)>;

// Batches of images of the side `size`, which `loaders` threads decode up to two batches ahead. They depend
// on the seed, and not on the threads. Null if the set is empty.
std::unique_ptr<Batches> ImageBatches(const Context& context, ImageSet set, Order order, Collate collate);

// For a classifier: ImageNet's normalisation, and the labels as targets.
Batch CollateClasses(const at::Tensor& images, const std::vector<Example>& examples);

// `size`, and `loaders`.
Parameter SizeParameter(std::int64_t default_side);
Parameter LoadersParameter();

}  // namespace regatta::runner
