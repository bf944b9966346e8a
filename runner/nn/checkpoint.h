#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/catalog/catalog.h"
#include "runner/fetch/hub.h"
#include "runner/nn/weights.h"

namespace regatta::runner {

// The one safetensors file of a checkpoint, or the shards that its index names.
std::vector<std::filesystem::path> FindShards(const ModelFiles& files);

// Those of the `weights` parameter, or none without it. It records which weights the run has.
std::vector<std::filesystem::path> ChooseShards(const Context& context);

// Such as "sha256 1a2b…", to tell one checkpoint from another.
std::string ChecksumOf(const std::vector<std::filesystem::path>& shards);

// Their tensors, mapped into memory.
std::map<std::string, at::Tensor> ReadShards(const std::vector<std::filesystem::path>& shards);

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
