#pragma once

#include <span>

#include "runner/catalog/catalog.h"
#include "runner/data/batches.h"
#include "runner/models/encoder_config.h"
#include "runner/text/tokenizer.h"

// What the workloads on text share.
namespace regatta::runner {

// `model` and `tokenizer`.
Parameter EncoderParameter();
Parameter TokenizerParameter();

// The encoder that `model` names, or else that of `weights`, or else BERT-base. Throws unless it can take
// `tokens` and two markers.
EncoderConfig ChooseEncoder(const Context& context, std::int64_t tokens);

// The tokenizer that `tokenizer` names, or else that of `weights`.
ModelFiles TokenizerFiles(const Context& context);
Tokenizer ChooseTokenizer(const Context& context);

// Throws if a tokenizer has given an id that the model does not have.
void RequireKnownId(std::int64_t id, std::int64_t vocabulary);

// An encoder's input on the device: each text between its markers, padded to the longest. Throws on an id
// that the model does not have.
std::vector<at::Tensor> EncoderInput(std::span<const Tokens> texts, const Tokenizer& tokenizer,
                                     const EncoderConfig& config, c10::Device device);

Tokens RandomTokens(std::int64_t count, const EncoderConfig& config);

}  // namespace regatta::runner
