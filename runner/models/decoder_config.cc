#include "runner/models/decoder_config.h"

#include <algorithm>

#include "runner/files/json_file.h"

namespace regatta::runner {
namespace {

using NamedShape = std::pair<std::string, DecoderConfig>;

const std::vector<NamedShape>& DecoderShapes() {
  const DecoderConfig::RopeScaling llama31{.factor = 8, .original_positions = 8192};
  const DecoderConfig::RopeScaling llama32{.factor = 32, .original_positions = 8192};
  // Layers, width, heads, key heads, head size, inner width, vocabulary, positions, tied, biases, epsilon,
  // RoPE.
  static const std::vector<NamedShape> kShapes = {
      {"smollm2-135m", {30, 576, 9, 3, 64, 1536, 49'152, 8192, true, false, 1e-5, 1e5}},
      {"smollm2-360m", {32, 960, 15, 5, 64, 2560, 49'152, 8192, true, false, 1e-5, 1e5}},
      {"qwen2.5-0.5b", {24, 896, 14, 2, 64, 4864, 151'936, 32'768, true, true, 1e-6, 1e6}},
      {"llama-3.2-1b", {16, 2048, 32, 8, 64, 8192, 128'256, 131'072, true, false, 1e-5, 5e5, llama32}},
      {"smollm2-1.7b", {24, 2048, 32, 32, 64, 8192, 49'152, 8192, true, false, 1e-5, 1.3e5}},
      {"llama-3.2-3b", {28, 3072, 24, 8, 128, 8192, 128'256, 131'072, true, false, 1e-5, 5e5, llama32}},
      {"mistral-7b", {32, 4096, 32, 8, 128, 14'336, 32'768, 32'768, false, false, 1e-5, 1e6}},
      {"qwen2.5-7b", {28, 3584, 28, 4, 128, 18'944, 152'064, 131'072, false, true, 1e-6, 1e6}},
      {"llama-3.1-8b", {32, 4096, 32, 8, 128, 14'336, 128'256, 131'072, false, false, 1e-5, 5e5, llama31}},
      {"llama-3.1-70b", {80, 8192, 64, 8, 128, 28'672, 128'256, 131'072, false, false, 1e-5, 5e5, llama31}}};
  return kShapes;
}

// Transformers writes null for a setting that is not used.
template <typename Value>
Value SettingOr(const nlohmann::json& json, const char* key, const Value& fallback) {
  return json.contains(key) && !json[key].is_null() ? json[key].get<Value>() : fallback;
}

// Transformers 5 has all of it under rope_parameters. Earlier releases have rope_theta and rope_scaling.
void ReadRope(const nlohmann::json& json, const std::filesystem::path& file, DecoderConfig& config) {
  const auto rope =
      SettingOr(json, "rope_scaling", SettingOr(json, "rope_parameters", nlohmann::json::object()));
  config.rope_base = SettingOr(rope, "rope_theta", SettingOr(json, "rope_theta", config.rope_base));
  const auto type = SettingOr(rope, "rope_type", SettingOr<std::string>(rope, "type", "default"));
  if (type == "llama3") {
    config.rope_scaling = {rope.at("factor"), rope.at("original_max_position_embeddings").get<double>(),
                           rope.at("low_freq_factor"), rope.at("high_freq_factor")};
  } else if (type == "linear") {
    config.rope_scaling.factor = rope.at("factor");
  } else if (type != "default") {
    throw Failure(kBadInput, file.string(), " scales its positions by ", type,
                  "; only linear and llama3 are known");
  }
  if (SettingOr(rope, "partial_rotary_factor", SettingOr(json, "partial_rotary_factor", 1.0)) != 1)
    throw Failure(kBadInput, file.string(), " rotates only a part of each head, which is not supported");
}

void RefuseOtherArchitectures(const nlohmann::json& json, const std::filesystem::path& file) {
  const auto type = SettingOr<std::string>(json, "model_type", "llama");
  if (type != "llama" && type != "mistral" && type != "qwen2") {
    throw Failure(
        kBadInput, file.string(), " is of a ", type,
        " model, and only llama (which includes SmolLM2), mistral and qwen2 are built in; time others "
        "with `model hub=NAME`");
  }
  if (json.contains("quantization_config"))
    throw Failure(kBadInput, file.string(),
                  " is of a quantised checkpoint; name the original, and set quant");
  if (SettingOr<std::string>(json, "hidden_act", "silu") != "silu" || SettingOr(json, "mlp_bias", false) ||
      (type == "llama" && SettingOr(json, "attention_bias", false)))
    throw Failure(kBadInput, file.string(), " has biases or an activation that this family usually lacks");
}

}  // namespace

std::vector<std::string> DecoderConfig::Names() {
  std::vector<std::string> names;
  for (const NamedShape& shape : DecoderShapes()) names.push_back(shape.first);
  return names;
}

DecoderConfig DecoderConfig::Named(const std::string& name) {
  return std::ranges::find(DecoderShapes(), name, &NamedShape::first)->second;
}

DecoderConfig DecoderConfig::Read(const std::filesystem::path& file) {
  return ReadJson(file, [&](const nlohmann::json& json) {
    RefuseOtherArchitectures(json, file);
    const auto size = [&](const char* key, std::optional<std::int64_t> fallback = {}) {
      constexpr std::int64_t kLargest = 1 << 24;
      const std::int64_t value =
          fallback ? SettingOr(json, key, *fallback) : json.at(key).get<std::int64_t>();
      if (value < 1 || value > kLargest)
        throw Failure(kBadInput, file.string(), ": ", key, " cannot be ", value);
      return value;
    };
    const auto type = SettingOr<std::string>(json, "model_type", "llama");
    DecoderConfig config{.layers = size("num_hidden_layers"),
                         .width = size("hidden_size"),
                         .heads = size("num_attention_heads"),
                         .inner_width = size("intermediate_size"),
                         .vocabulary = size("vocab_size"),
                         .positions = size("max_position_embeddings", 2048),
                         .tied = SettingOr(json, "tie_word_embeddings", false),
                         .has_biases = type == "qwen2",
                         .epsilon = SettingOr(json, "rms_norm_eps", 1e-6)};
    config.key_heads = size("num_key_value_heads", config.heads);
    config.head_size = size("head_dim", config.width / config.heads);
    // Up to the window's length, attention within a sliding window is the same as attention to everything.
    if (type == "mistral" || SettingOr(json, "use_sliding_window", false))
      config.positions = std::min(config.positions, size("sliding_window", config.positions));
    if (config.heads % config.key_heads != 0 ||
        (config.head_size | config.width | config.inner_width) % 2 != 0)
      throw Failure(kBadInput, file.string(),
                    ": the key heads must divide the heads, and each width must be even");
    ReadRope(json, file, config);
    return config;
  });
}

double DecoderConfig::LayerWeights() const {
  return static_cast<double>(layers * width) *
         static_cast<double>((2 * (query_width() + key_width())) + (3 * inner_width));
}

double DecoderConfig::Parameters() const {
  const std::int64_t tables = (tied ? 1 : 2) * vocabulary * width;
  const std::int64_t biases = has_biases ? layers * (query_width() + (2 * key_width())) : 0;
  return LayerWeights() + static_cast<double>(tables + biases + (((2 * layers) + 1) * width));
}

double DecoderConfig::CachedValues() const { return static_cast<double>(2 * layers * key_width()); }

double DecoderConfig::AttentionFlop(std::int64_t tokens) const {
  return 2 * static_cast<double>(layers * query_width()) * static_cast<double>(tokens * (tokens + 1));
}

double DecoderConfig::PrefillFlop(std::int64_t tokens) const {
  return (2 * LayerWeights() * static_cast<double>(tokens)) + static_cast<double>(2 * vocabulary * width) +
         AttentionFlop(tokens);
}

}  // namespace regatta::runner
