#include "runner/models/encoder_config.h"

#include <algorithm>

#include "runner/files/json_file.h"

namespace regatta::runner {
namespace {

using Family = EncoderConfig::Family;

EncoderConfig Roberta(std::int64_t vocabulary) {
  return {.family = Family::kRoberta,
          .vocabulary = vocabulary,
          .positions = 514,
          .token_types = 1,
          .epsilon = 1e-5};
}

std::map<std::string, EncoderConfig> Presets() {
  return {{"bert-base", {}},
          {"bert-small", {.layers = 4, .width = 512, .heads = 8, .inner_width = 2048}},
          {"distilbert", {.family = Family::kDistilBert, .token_types = 0, .layers = 6}},
          {"roberta-base", Roberta(50265)},
          {"xlm-roberta-base", Roberta(250002)}};
}

}  // namespace

std::vector<std::string> EncoderConfig::Names() {
  std::vector<std::string> names;
  for (const auto& preset : Presets()) names.push_back(preset.first);
  return names;
}

EncoderConfig EncoderConfig::Named(const std::string& name) { return Presets().at(name); }

EncoderConfig EncoderConfig::Read(const std::filesystem::path& file) {
  return ReadJson(file, [&](const nlohmann::json& json) {
    const std::map<std::string, Family> families = {{"bert", Family::kBert},
                                                    {"distilbert", Family::kDistilBert},
                                                    {"roberta", Family::kRoberta},
                                                    {"xlm-roberta", Family::kRoberta}};
    const std::string type = json.value("model_type", "bert");
    const bool distilled = type == "distilbert";
    const std::string activation = json.value(distilled ? "activation" : "hidden_act", "gelu");
    const std::string positions = json.value("position_embedding_type", "absolute");
    if (!families.contains(type) || activation != "gelu" || positions != "absolute") {
      throw Failure(
          kBadInput, file.string(), " is of a ", type, " with ", activation, " and ", positions,
          " positions; only BERT, DistilBERT and (XLM-)RoBERTa with gelu and absolute ones are known");
    }
    EncoderConfig config{.family = families.at(type),
                         .vocabulary = json.at("vocab_size"),
                         .positions = json.at("max_position_embeddings"),
                         .token_types = distilled ? 0 : json.value("type_vocab_size", 2),
                         .layers = json.at(distilled ? "n_layers" : "num_hidden_layers"),
                         .width = json.at(distilled ? "dim" : "hidden_size"),
                         .heads = json.at(distilled ? "n_heads" : "num_attention_heads"),
                         .inner_width = json.at(distilled ? "hidden_dim" : "intermediate_size"),
                         .epsilon = json.value("layer_norm_eps", 1e-12)};
    if (config.heads <= 0 || config.width % config.heads != 0)
      throw Failure(kBadInput, file.string(), ": the heads do not divide the width");
    const nlohmann::json labels = json.value("id2label", nlohmann::json::object());
    for (std::size_t i = 0; i < labels.size(); ++i) config.labels.push_back(labels.at(std::to_string(i)));
    return config;
  });
}

}  // namespace regatta::runner
