#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "runner/fetch/hub.h"

namespace regatta::runner {

using Tokens = std::vector<std::int64_t>;

struct Tokenizer {
  // The ids of valid UTF-8 text, without markers. Text that spells a marker, such as "[SEP]", stays text.
  std::function<Tokens(std::string_view)> encode;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t padding = 0;
};

// Chooses by the model's files: vocab.txt (BERT), vocab.json and merges.txt (RoBERTa), or
// sentencepiece.bpe.model (XLM-RoBERTa).
Tokenizer LoadTokenizer(const ModelFiles& files);

Tokenizer WordPieceTokenizer(const std::filesystem::path& vocabulary, bool lower_case, bool strip_accents);
Tokenizer BytePairTokenizer(const std::filesystem::path& vocabulary, const std::filesystem::path& merges);

}  // namespace regatta::runner
