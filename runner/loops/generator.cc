#include "runner/loops/generator.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>

#include "runner/harness/failure.h"

namespace regatta::runner {

Generator::Generator(const Context& context, const Decoder& decoder, std::int64_t sequences,
                     std::int64_t positions)
    : decoder_(decoder), cache_(decoder.MakeCache(sequences, positions)) {
  if (!context.strategy.captures() && !context.device.defers()) return;
  const auto step = [this](const Tensors& inputs) {
    const at::Tensor logits =
        decoder_.Logits(decoder_.Hidden(inputs[0], cache_.get(), {.on_device = inputs[1]}));
    return Tensors{logits.argmax(-1), inputs[1] + at::ones_like(inputs[1]), logits};
  };
  fixed_step_ = CaptureInference(context, Weights(context.device.torch()), step);
}

void Generator::Prefill(const at::Tensor& prompts) {
  const at::NoGradGuard no_grad;
  logits_.reset();
  tokens_.reset();
  Tensors last_outputs;
  const std::int64_t length = prompts.size(1);
  const std::int64_t most = TokensInAPass(prompts.device());
  const std::int64_t sequences = std::max<std::int64_t>(most / length, 1);
  const std::int64_t pieces = cache_->takes_prompts_in_pieces() ? (length + most - 1) / most : 1;
  for (std::int64_t sequence = 0; sequence < prompts.size(0); sequence += sequences) {
    const at::Tensor ids = prompts.slice(0, sequence, sequence + sequences);
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      const Positions positions{.first = length * piece / pieces, .first_sequence = sequence};
      const at::Tensor outputs = decoder_.Hidden(ids.slice(1, positions.first, length * (piece + 1) / pieces),
                                                 cache_.get(), positions);
      if (piece == pieces - 1) last_outputs.push_back(outputs.slice(1, -1).clone());
    }
  }
  logits_ = decoder_.Logits(at::cat(last_outputs));
  ContinueFrom(logits_.argmax(-1), prompts.size(1));
}

void Generator::Decode() {
  const at::NoGradGuard no_grad;
  if (fixed_step_) {
    const Tensors outputs = fixed_step_({tokens_, position_on_device_});
    std::tie(tokens_, position_on_device_, logits_) = std::tie(outputs[0], outputs[1], outputs[2]);
  } else {
    logits_ = decoder_.Logits(decoder_.Hidden(tokens_, cache_.get(), {.first = position_}));
    tokens_ = logits_.argmax(-1);
  }
  ++position_;
}

void Generator::ContinueFrom(const at::Tensor& tokens, std::int64_t position) {
  tokens_ = tokens;
  position_ = position;
  if (fixed_step_) position_on_device_ = at::full({1}, position, at::kLong).to(tokens.device());
}

double Perplexity(const Decoder& decoder, const at::Tensor& sequences, const Context& context) {
  constexpr std::int64_t kTokensAtOnce = 32;  // Each has a logit for the whole vocabulary.
  const at::NoGradGuard no_grad;
  const std::int64_t length = sequences.size(1);
  const std::int64_t half = length / 2;
  const std::unique_ptr<KeyValueCache> cache = decoder.MakeCache(1, length);
  double loss = 0;
  for (std::int64_t i = 0; i < sequences.size(0); ++i) {
    context.events.Progress("check", static_cast<double>(i) / static_cast<double>(sequences.size(0)),
                            "perplexity");
    const at::Tensor ids = sequences.narrow(0, i, 1).to(context.device.torch());
    const at::Tensor outputs = decoder.Hidden(ids, cache.get())[0];
    for (std::int64_t first = half; first < length - 1; first += kTokensAtOnce) {
      const std::int64_t count = std::min(kTokensAtOnce, length - 1 - first);
      const at::Tensor logits = decoder.Logits(outputs.narrow(0, first, count)).to(at::kFloat);
      loss += at::cross_entropy_loss(logits, ids[0].narrow(0, first + 1, count), {}, at::Reduction::Sum)
                  .item<double>();
    }
  }
  return std::exp(loss / static_cast<double>(sequences.size(0) * (length - half - 1)));
}

}  // namespace regatta::runner
