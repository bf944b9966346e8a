#pragma once

#include <filesystem>

namespace regatta {

// Leaves bin/ and lib/ in the folder. `pytorch` is a Python that has PyTorch, or a folder with LibTorch.
void BuildRunner(const std::filesystem::path& pytorch, const std::filesystem::path& folder);

}  // namespace regatta
