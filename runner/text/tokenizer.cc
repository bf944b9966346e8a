#include "runner/text/tokenizer.h"

#include <sentencepiece_processor.h>

#include <algorithm>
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
  return {.encode = OneByOne(encode), .start = 0, .end = 2, .padding = 1};
}

Tokenizer EncoderJsonTokenizer(const std::filesystem::path& file) {
  const JsonTokenizer tokenizer(file);
  if (tokenizer.before().size() != 1 || tokenizer.after().size() != 1)
    throw Failure(kBadInput, file.string(),
                  " does not put one marker before a text and one after, as BERT's does");
  return {.encode = [tokenizer](const std::vector<std::string>& texts) { return tokenizer.Encode(texts); },
          .start = tokenizer.before()[0],
          .end = tokenizer.after()[0],
          .padding = tokenizer.padding()};
}

}  // namespace

Tokenizer::Encode OneByOne(std::function<Tokens(std::string_view)> encode) {
  return [encode = std::move(encode)](const std::vector<std::string>& texts) {
    std::vector<Tokens> all(texts.size());
    std::ranges::transform(texts, all.begin(), encode);
    return all;
  };
}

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
  if (const auto json = files.Find("tokenizer.json")) return EncoderJsonTokenizer(*json);
  throw Failure(kBadInput, files.name(),
                " has no tokenizer.json, vocab.txt, merges.txt or sentencepiece.bpe.model; name a model that "
                "has with tokenizer=");
}

}  // namespace regatta::runner
