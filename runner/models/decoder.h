#pragma once

#include "runner/models/decoder_config.h"
#include "runner/models/decoder_weights.h"
#include "runner/nn/attention.h"
#include "runner/nn/weights.h"

namespace regatta::runner {

struct DecoderOptions {
  c10::Device device = at::kCPU;
  c10::ScalarType type =
      at::kFloat;              // Of the weights that are not trained, of the cache, and of activations.
  Quant quant = Quant::kNone;  // The output head takes int8 at the least, since it suffers most from less.
  const Kernels* kernels = nullptr;  // For inference on a CPU. Activations are then fp32.
  bool tuned = false;                // Training may use any operators that compute the same function.
  bool traced = false;               // It may use only operators that Inductor knows.
  // If set, what is trained goes here, in fp32: the whole model or, with a rank, only LoRA's adapters.
  Weights* trained = nullptr;
  std::int64_t lora_rank = 0;
};

// A language model of the Llama family, for inference and for training.
class Decoder {
 public:
  // Throws if the options do not suit the shape or the device.
  Decoder(const DecoderConfig& config, DecoderWeights weights, const DecoderOptions& options);
  ~Decoder();

  // Prepares the rotation of positions up to `count`, which every pass needs.
  void ReservePositions(std::int64_t count);
  std::unique_ptr<KeyValueCache> MakeCache(std::int64_t sequences, std::int64_t positions) const;

  // From ids [sequences, tokens] to the last layer's output. Without a cache, which the CPU kernels need, the
  // tokens attend only to each other.
  at::Tensor Hidden(const at::Tensor& ids, KeyValueCache* cache = nullptr,
                    const Positions& positions = {}) const;
  // For any of those outputs.
  at::Tensor Logits(const at::Tensor& hidden) const;
  // The mean cross-entropy of predicting each target from the ids up to its place.
  at::Tensor Loss(const at::Tensor& ids, const at::Tensor& targets) const;

 private:
  struct Parts;
  class Builder;

  at::Tensor Normalize(const at::Tensor& x, const at::Tensor& gain) const;
  at::Tensor Gate(const at::Tensor& gate, const at::Tensor& up) const;

  DecoderConfig config_;
  DecoderOptions options_;
  std::unique_ptr<Parts> parts_;
  Rotation rotation_;
};

// The bytes of the matrices that each decoding step reads, and of all that an untrained decoder keeps.
double BytesReadInAStep(const DecoderConfig& config, Quant quant, c10::ScalarType type);
double BytesOfWeights(const DecoderConfig& config, Quant quant, c10::ScalarType type);

}  // namespace regatta::runner
