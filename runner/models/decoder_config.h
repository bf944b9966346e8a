#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace regatta::runner {

// The shape of a language model of the Llama family: Llama, SmolLM2, Qwen2 or Mistral.
struct DecoderConfig {
  // Slows the rotary positions down, so that a model reaches beyond the length that it was first trained at.
  struct RopeScaling {
    double factor = 1;
    // Llama 3 slows only the long wavelengths. Absent, all are slowed.
    std::optional<double> original_positions;
    double low_frequency_factor = 1;
    double high_frequency_factor = 4;
  };

  // The smallest first.
  static std::vector<std::string> Names();
  static DecoderConfig Named(const std::string& name);
  // From a Hugging Face config.json. Throws on any setting that the decoder would not honour.
  static DecoderConfig Read(const std::filesystem::path& file);

  std::int64_t query_width() const { return heads * head_size; }
  std::int64_t key_width() const { return key_heads * head_size; }

  double Parameters() const;
  // Of the layers' matrices, without the embeddings and the output head.
  double LayerWeights() const;
  // The keys and values that one token adds to the cache.
  double CachedValues() const;
  // The operations for one sequence. A prefill computes only the last token's logits.
  double PrefillFlop(std::int64_t tokens) const;
  double AttentionFlop(std::int64_t tokens) const;

  std::int64_t layers = 0;
  std::int64_t width = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_size = 64;
  std::int64_t inner_width = 0;
  std::int64_t vocabulary = 0;
  std::int64_t positions = 0;  // The longest sequence that it computes as its makers meant.
  bool tied = false;           // The output head is the embedding table.
  bool has_biases = false;     // On the queries, keys and values.
  double epsilon = 1e-5;
  double rope_base = 10'000;
  RopeScaling rope_scaling;
};

}  // namespace regatta::runner
