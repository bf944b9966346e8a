#pragma once

#include "runner/backends/capture.h"
#include "runner/models/decoder.h"

namespace regatta::runner {

// Greedy generation for a batch of sequences, with a cache that is allocated once. The tokens stay on the
// device, so the host never waits for one.
class Generator {
 public:
  // The decoder must outlive it, and have its positions reserved. The step is captured if the strategy says
  // so.
  Generator(const Context& context, const Decoder& decoder, std::int64_t sequences, std::int64_t positions);

  // Reads prompts of [sequences, tokens], and chooses each one's first token.
  void Prefill(const at::Tensor& prompts);
  // Feeds the newest tokens in, and chooses the next ones.
  void Decode();
  // Goes on from these tokens, [sequences, 1], at a position up to which the cache is filled.
  void ContinueFrom(const at::Tensor& tokens, std::int64_t position);

  std::int64_t position() const { return position_; }  // Of the newest tokens.
  const at::Tensor& tokens() const { return tokens_; }
  const at::Tensor& logits() const { return logits_; }  // From which they were chosen.

  // About the most tokens that one pass of a prefill takes. More would only need more memory.
  static std::int64_t TokensInAPass(c10::Device device) { return device.is_cpu() ? 168 : 16'384; }

 private:
  const Decoder& decoder_;
  std::unique_ptr<KeyValueCache> cache_;
  Computation
      fixed_step_;  // For a device or a strategy that needs the same shapes in each step. May be null.
  std::int64_t position_ = 0;
  at::Tensor position_on_device_;
  at::Tensor tokens_;
  at::Tensor logits_;
};

// The exponential of the mean loss on the second half of each sequence, whose first half is only context.
// That is llama.cpp's method. The decoder must have the positions reserved.
double Perplexity(const Decoder& decoder, const at::Tensor& sequences, const Context& context);

}  // namespace regatta::runner
