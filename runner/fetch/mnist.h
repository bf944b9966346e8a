#pragma once

#include <filesystem>
#include <string>

#include "runner/harness/events.h"

namespace regatta::runner {

// The folder that `data` stands for. `mnist` and `fashion-mnist` are downloaded into the cache, from
// $MNIST_MIRROR/NAME/ if that is set. Anything else is a folder's path.
std::filesystem::path FindMnist(const std::string& data, const std::filesystem::path& cache, Events& events);

}  // namespace regatta::runner
