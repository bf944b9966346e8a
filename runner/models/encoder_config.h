#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace regatta::runner {

// The defaults are BERT-base's.
struct EncoderConfig {
  enum class Family : std::uint8_t { kBert, kDistilBert, kRoberta };

  static std::vector<std::string> Names();
  static EncoderConfig Named(const std::string& name);
  // From a Hugging Face config.json.
  static EncoderConfig Read(const std::filesystem::path& file);

  // RoBERTa's positions start after its padding token's id.
  std::int64_t first_position() const { return family == Family::kRoberta ? 2 : 0; }
  // With its two markers.
  std::int64_t longest_input() const { return positions - first_position(); }

  Family family = Family::kBert;
  std::int64_t vocabulary = 30522;
  std::int64_t positions = 512;
  std::int64_t token_types = 2;
  std::int64_t layers = 12;
  std::int64_t width = 768;
  std::int64_t heads = 12;
  std::int64_t inner_width = 3072;
  double epsilon = 1e-12;
  std::vector<std::string> labels;  // Of a checkpoint's classification head.
};

}  // namespace regatta::runner
