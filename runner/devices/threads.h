#pragma once

#include <cstdint>
#include <functional>

namespace regatta::runner {

// Divides the tasks from 0 to `count` among PyTorch's threads, and calls `work(first, end)` once on each that
// has any. at::parallel_for cannot do this: it is inline, and runs on one thread unless its caller is
// compiled with the same OpenMP as PyTorch.
void ParallelFor(std::int64_t count, const std::function<void(std::int64_t first, std::int64_t end)>& work);

}  // namespace regatta::runner
