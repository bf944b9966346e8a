#pragma once

#include <functional>
#include <vector>

#include "runner/models/encoder_config.h"
#include "runner/nn/layers.h"

// The encoders of BERT (Devlin et al., 2018), DistilBERT and RoBERTa, under Hugging Face's names. Their input
// is the ids as [batch, tokens] and, if any are padding, a boolean tensor of the same shape that is true for
// the others.
namespace regatta::runner {

using TextModel = std::function<at::Tensor(const std::vector<at::Tensor>& input, Pass pass)>;

// Gives the last layer's hidden states. BERT's and RoBERTa's poolers are among its weights, as they are in
// Hugging Face's encoders, and play no part.
TextModel MakeEncoder(const Scope& scope, const EncoderConfig& config);

// Gives each text's logits, through the head that its family has.
TextModel MakeTextClassifier(const Scope& scope, const EncoderConfig& config, std::int64_t classes);

// What a checkpoint of a language model may lack.
std::vector<std::string> HeadNames();

}  // namespace regatta::runner
