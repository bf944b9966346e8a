#pragma once

#include "runner/catalog/catalog.h"
#include "runner/models/decoder_weights.h"

namespace regatta::runner {

// What the workloads on language models share.

// Puts `model` before the others, and `tokenizer` after them.
std::vector<Parameter> WithDecoderParameters(std::vector<Parameter> parameters);

// The shape of `weights`, or else the one that `model` names, or else the smallest. Throws unless it can take
// a sequence of this many tokens.
DecoderConfig ChooseDecoder(const Context& context, std::int64_t tokens);

// Those of `weights`, or else from the seed. It records which.
DecoderWeights OpenDecoderWeights(const Context& context, const DecoderConfig& config, c10::ScalarType type);

// The text of `data`, cut into [sequences, length] ids on the CPU, each with the tokenizer's starting marker
// if it has one. A text with fewer tokens gives one shorter sequence. It reads no more than `most_sequences`
// need.
at::Tensor ReadSequences(const Context& context, const DecoderConfig& config, std::int64_t length,
                         std::int64_t most_sequences);

}  // namespace regatta::runner
