#include "runner/nn/checkpoint.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include "runner/fetch/download.h"
#include "runner/fetch/hub.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"
#include "runner/nn/safetensors.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;

// Hugging Face puts an encoder under its family's name once it has a head, and old files say gamma and beta.
std::string PlainName(std::string name) {
  for (const std::string_view family : {"bert.", "distilbert.", "roberta."}) {
    if (name.starts_with(family)) name.erase(0, family.size());
  }
  if (name.ends_with(".gamma")) return name.substr(0, name.rfind('.')) + ".weight";
  if (name.ends_with(".beta")) return name.substr(0, name.rfind('.')) + ".bias";
  return name;
}

}  // namespace

std::vector<fs::path> FindShards(const ModelFiles& files) {
  const std::optional<fs::path> index =
      files.Find("model.safetensors") ? std::nullopt : files.Find("model.safetensors.index.json");
  if (!index) return {files.Require("model.safetensors")};
  const nlohmann::json content = nlohmann::json::parse(ReadText(*index), nullptr, /*allow_exceptions=*/false);
  std::set<std::string> names;
  for (const nlohmann::json& name : content.is_object()
                                        ? content.value("weight_map", nlohmann::json::object())
                                        : nlohmann::json::object()) {
    if (!name.is_string() || name.get<std::string>().find('/') != std::string::npos)
      throw Failure(kBadInput, index->string(), ": ", name.dump(), " is not the name of a file beside it");
    names.insert(name.get<std::string>());
  }
  if (names.empty()) throw Failure(kBadInput, index->string(), " is not JSON with a weight_map");
  std::vector<fs::path> shards;
  shards.reserve(names.size());
  for (const std::string& name : names) shards.push_back(files.Require(name));
  return shards;
}

std::vector<fs::path> ChooseShards(const Context& context) {
  if (!context.params.Has("weights")) {
    context.events.Environment("weights", "seed " + context.params.Word("seed"));
    return {};
  }
  const ModelFiles files(context.params.Word("weights"), context.cache, context.events);
  std::vector<fs::path> shards = FindShards(files);
  context.events.Environment("weights", Text(files.name(), " (", ChecksumOf(shards), ")"));
  return shards;
}

std::string ChecksumOf(const std::vector<fs::path>& shards) {
  std::string digests;
  for (const fs::path& shard : shards) digests += Sha256(shard);
  return shards.size() == 1 ? "sha256 " + digests.substr(0, 16)
                            : Text(shards.size(), " shards, ", Fingerprint(digests));
}

std::map<std::string, at::Tensor> ReadShards(const std::vector<fs::path>& shards) {
  std::map<std::string, at::Tensor> stored;
  for (const fs::path& shard : shards) {
    for (const auto& [name, tensor] : ReadSafetensors(shard)) stored[PlainName(name)] = tensor;
  }
  return stored;
}

std::vector<std::string> LoadSafetensors(const std::vector<fs::path>& shards, const Weights& weights,
                                         const std::vector<std::string>& optional) {
  const std::map<std::string, at::Tensor> stored = ReadShards(shards);
  const fs::path file = shards.size() == 1 ? shards[0] : shards.at(0).parent_path();
  std::vector<std::string> lacking;
  for (const Weights::Named& each : weights.all()) {
    const auto found = stored.find(each.name);
    if (found == stored.end()) {
      if (std::ranges::none_of(optional,
                               [&](const std::string& prefix) { return each.name.starts_with(prefix); })) {
        throw Failure(kBadInput, file.string(), " has no ", each.name, "; is it another architecture?");
      }
      lacking.push_back(each.name);
    } else if (found->second.sizes() != each.tensor.sizes()) {
      throw Failure(kBadInput, file.string(), ": ", each.name, " has the shape ", found->second.sizes(),
                    ", but the model needs ", each.tensor.sizes());
    } else {
      Overwrite(each.tensor, found->second);
    }
  }
  return lacking;
}

void SaveSafetensors(const fs::path& folder, const Weights& weights) {
  nlohmann::json header;
  std::string data;
  for (const auto& [name, tensor] : weights.all()) {
    const at::Tensor values = tensor.detach().cpu().contiguous();
    header[name] = {{"dtype", "F32"},
                    {"shape", values.sizes().vec()},
                    {"data_offsets", {data.size(), data.size() + values.nbytes()}}};
    data.append(static_cast<const char*>(values.data_ptr()), values.nbytes());
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(std::uint64_t), ' ');  // Aligns the data.
  const std::uint64_t length = text.size();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::ofstream file(folder / "model.safetensors", std::ios::binary);
  if (!(file.write(reinterpret_cast<const char*>(&length), sizeof length) << text << data << std::flush))
    throw Failure(kBadInput, "cannot write model.safetensors in ", folder.string());
}

void LoadWeights(const Context& context, const Weights& weights, const std::vector<std::string>& optional) {
  const std::vector<fs::path> shards = ChooseShards(context);
  if (shards.empty()) return;
  for (const std::string& name : LoadSafetensors(shards, weights, optional))
    std::cerr << Text(name, " is not in the checkpoint, and starts from the seed\n");
}

}  // namespace regatta::runner
