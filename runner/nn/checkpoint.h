#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/catalog/catalog.h"
#include "runner/nn/weights.h"

namespace regatta::runner {

// Copies the files' tensors into those of the same name. One that they lack is an error, unless its name
// starts with one of `optional`, as a new head's does. Returns the names that it lacked.
std::vector<std::string> LoadSafetensors(const std::vector<std::filesystem::path>& shards,
                                         const Weights& weights,
                                         const std::vector<std::string>& optional = {});

// Applies the `weights` parameter, and records which weights the run has.
void LoadWeights(const Context& context, const Weights& weights,
                 const std::vector<std::string>& optional = {});

// Writes FOLDER/model.safetensors, which `weights` takes.
void SaveSafetensors(const std::filesystem::path& folder, const Weights& weights);

}  // namespace regatta::runner
