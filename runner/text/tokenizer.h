#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "runner/fetch/hub.h"
#include "runner/text/json_tokenizer.h"

namespace regatta::runner {

struct Tokenizer {
  using Encode = std::function<std::vector<Tokens>(const std::vector<std::string>&)>;

  // The ids of each valid UTF-8 text, without markers. Text that spells a marker, such as "[SEP]", stays
  // text.
  Encode encode;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t padding = 0;
};

// For a tokenizer that takes one text at a time.
Tokenizer::Encode OneByOne(std::function<Tokens(std::string_view)> encode);

// Chooses by the model's files: vocab.txt (BERT), vocab.json and merges.txt (RoBERTa),
// sentencepiece.bpe.model (XLM-RoBERTa), or else tokenizer.json, which needs Python.
Tokenizer LoadTokenizer(const ModelFiles& files);

Tokenizer WordPieceTokenizer(const std::filesystem::path& vocabulary, bool lower_case, bool strip_accents);
Tokenizer BytePairTokenizer(const std::filesystem::path& vocabulary, const std::filesystem::path& merges);

}  // namespace regatta::runner
