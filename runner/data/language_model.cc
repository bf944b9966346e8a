#include "runner/data/language_model.h"

#include <ATen/ATen.h>

#include "runner/data/text_batches.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {

std::vector<Parameter> WithDecoderParameters(std::vector<Parameter> parameters) {
  Parameter model =
      ChoiceParameter("model", "A shape with seeded weights (default: that of weights, or smollm2-135m)",
                      DecoderConfig::Names());
  model.default_value.reset();
  parameters.insert(parameters.begin(), model);
  parameters.push_back(TokenizerParameter());
  return parameters;
}

DecoderConfig ChooseDecoder(const Context& context, std::int64_t tokens) {
  const Params& params = context.params;
  DecoderConfig config =
      DecoderConfig::Named(params.Has("model") ? params.Word("model") : DecoderConfig::Names()[0]);
  if (params.Has("weights")) {
    if (Lower(params.Word("weights")).ends_with(".gguf"))
      throw Failure(kBadInput,
                    "weights takes safetensors, not GGUF; name the original model and set quant, or import "
                    "llama-bench's output");
    const double named = config.Parameters();
    config = DecoderConfig::Read(
        ModelFiles(params.Word("weights"), context.cache, context.events).Require("config.json"));
    if (params.Has("model") && config.Parameters() != named) {
      throw Failure(kBadInput, params.Word("weights"),
                    " does not have the shape of model=", params.Word("model"),
                    "; leave model out, since the weights give the shape");
    }
  }
  if (tokens > config.positions)
    throw Failure(kBadInput, "the model takes at most ", config.positions,
                  " tokens in a sequence, and this run feeds it ", tokens);
  context.events.Environment(
      "decoder", Text(config.layers, " layers, ", config.width, " wide, ", config.vocabulary, " tokens"));
  return config;
}

DecoderWeights OpenDecoderWeights(const Context& context, const DecoderConfig& config, c10::ScalarType type) {
  const std::vector<std::filesystem::path> shards = ChooseShards(context);
  if (shards.empty()) return {config, context.device.torch(), type};
  return {ReadShards(shards), context.params.Word("weights")};
}

at::Tensor ReadSequences(const Context& context, const DecoderConfig& config, std::int64_t length,
                         std::int64_t most_sequences) {
  constexpr std::int64_t kMostBytesInAToken = 64;
  const std::string& file = context.params.Word("data");
  std::string text = ReadText(file);
  context.events.Environment("data", Text(text.size(), " bytes of text (", Fingerprint(text), ")"));
  if (const std::size_t end = text.find_first_of(" \n", most_sequences * length * kMostBytesInAToken);
      end != std::string::npos)
    text.resize(end);

  const JsonTokenizer tokenizer(TokenizerFiles(context).Require("tokenizer.json"));
  const Tokens tokens = tokenizer.Encode({text})[0];
  const std::int64_t piece = std::min(length - std::ssize(tokenizer.before()), std::ssize(tokens));
  if (piece < 3) throw Failure(kBadInput, file, " has too little text: ", tokens.size(), " tokens");
  const std::int64_t count = std::min(std::ssize(tokens) / piece, most_sequences);
  const at::Tensor markers = at::tensor(tokenizer.before(), at::kLong).expand({count, -1});
  at::Tensor sequences =
      at::cat({markers, at::tensor(tokens).narrow(0, 0, count * piece).view({count, piece})}, 1);
  RequireKnownId(sequences.max().item<std::int64_t>(), config.vocabulary);
  return sequences;
}

}  // namespace regatta::runner
