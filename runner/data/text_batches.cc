#include "runner/data/text_batches.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "runner/harness/failure.h"

namespace regatta::runner {

Parameter EncoderParameter() {
  Parameter model = ChoiceParameter("model", "The architecture (default: that of weights, or bert-base)",
                                    EncoderConfig::Names());
  model.default_value.reset();
  return model;
}

Parameter TokenizerParameter() {
  return PathParameter("tokenizer", "A folder or a Hugging Face model (default: weights)");
}

EncoderConfig ChooseEncoder(const Context& context, std::int64_t tokens) {
  const Params& params = context.params;
  EncoderConfig config;
  if (params.Has("model")) {
    config = EncoderConfig::Named(params.Word("model"));
  } else if (params.Has("weights")) {
    config = EncoderConfig::Read(
        ModelFiles(params.Word("weights"), context.cache, context.events).Require("config.json"));
  }
  if (tokens + 2 > config.longest_input()) {
    throw Failure(kBadInput, "the model takes at most ", config.longest_input() - 2, " tokens at once, not ",
                  tokens);
  }
  context.events.Environment(
      "encoder", Text(config.layers, " layers, ", config.width, " wide, ", config.vocabulary, " tokens"));
  return config;
}

ModelFiles TokenizerFiles(const Context& context) {
  const char* source = context.params.Has("tokenizer") ? "tokenizer" : "weights";
  if (!context.params.Has(source)) {
    throw Failure(kBadInput,
                  "real text needs a vocabulary; set weights= or tokenizer=, as in "
                  "tokenizer=google-bert/bert-base-uncased");
  }
  context.events.Environment("tokenizer", context.params.Word(source));
  return {context.params.Word(source), context.cache, context.events};
}

Tokenizer ChooseTokenizer(const Context& context) { return LoadTokenizer(TokenizerFiles(context)); }

void RequireKnownId(std::int64_t id, std::int64_t vocabulary) {
  if (id >= vocabulary) {
    throw Failure(kBadInput, "the tokenizer gives the id ", id, ", but the model has ", vocabulary,
                  " tokens; they do not belong together");
  }
}

std::vector<at::Tensor> EncoderInput(std::span<const Tokens> texts, const Tokenizer& tokenizer,
                                     const EncoderConfig& config, c10::Device device) {
  const std::size_t length = std::ranges::max(texts, {}, &Tokens::size).size() + 2;
  Tokens ids;
  Tokens lengths;
  for (const Tokens& text : texts) {
    ids.push_back(tokenizer.start);
    ids.insert(ids.end(), text.begin(), text.end());
    ids.push_back(tokenizer.end);
    lengths.push_back(std::ssize(text) + 2);
    ids.resize(lengths.size() * length, tokenizer.padding);
  }
  RequireKnownId(std::ranges::max(ids), config.vocabulary);
  std::vector<at::Tensor> input = {at::tensor(ids).view({std::ssize(texts), -1}).to(device)};
  if (std::ranges::min(lengths) < input[0].size(1)) {
    input.push_back((at::arange(input[0].size(1)) < at::tensor(lengths).unsqueeze(1)).to(device));
  }
  return input;
}

Tokens RandomTokens(std::int64_t count, const EncoderConfig& config) {
  const at::Tensor ids = at::randint(config.vocabulary, {count}, at::kLong);
  return {ids.data_ptr<std::int64_t>(), ids.data_ptr<std::int64_t>() + count};
}

}  // namespace regatta::runner
