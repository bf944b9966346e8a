#include "runner/text/tokenizer.h"

#include <sentencepiece_processor.h>

#include <memory>

#include "runner/files/json_file.h"

namespace regatta::runner {
namespace {

// XLM-RoBERTa's ids are SentencePiece's, moved up by one to make room for fairseq's order of markers.
Tokenizer SentencePieceTokenizer(const std::filesystem::path& model) {
  constexpr std::int64_t kUnknown = 3;
  const auto processor = std::make_shared<sentencepiece::SentencePieceProcessor>();
  if (!processor->Load(model.string()).ok())
    throw Failure(kBadInput, model.string(), " is not a SentencePiece model");
  const auto encode = [processor](std::string_view text) {
    Tokens tokens;
    for (const int id : processor->EncodeAsIds({text.data(), text.size()}))
      tokens.push_back(id == processor->unk_id() ? kUnknown : id + 1);
    return tokens;
  };
  return {.encode = encode, .start = 0, .end = 2, .padding = 1};
}

}  // namespace

Tokenizer LoadTokenizer(const ModelFiles& files) {
  if (const auto vocabulary = files.Find("vocab.txt")) {
    const auto with = [&](const nlohmann::json& settings) {
      const bool lower_case = settings.value("do_lower_case", true);
      const nlohmann::json strip_accents = settings.value("strip_accents", nlohmann::json());
      return WordPieceTokenizer(*vocabulary, lower_case,
                                strip_accents.is_null() ? lower_case : strip_accents.get<bool>());
    };
    const auto settings = files.Find("tokenizer_config.json");
    return settings ? ReadJson(*settings, with) : with(nlohmann::json::object());
  }
  if (const auto merges = files.Find("merges.txt"))
    return BytePairTokenizer(files.Require("vocab.json"), *merges);
  if (const auto model = files.Find("sentencepiece.bpe.model")) return SentencePieceTokenizer(*model);
  throw Failure(
      kBadInput, files.name(),
      " has no vocab.txt, merges.txt or sentencepiece.bpe.model; name a model that has with tokenizer=");
}

}  // namespace regatta::runner
