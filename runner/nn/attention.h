#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "runner/kernels/kernels.h"

namespace regatta::runner {

// Causal attention with rotary positions, in which several query heads may share one head of keys and values.

// Where the tokens of one pass lie. All of a batch's sequences are at the same position.
struct Positions {
  // Unless its cache takes prompts in pieces, a pass either starts at zero or has one token for each
  // sequence.
  std::int64_t first = 0;
  // If it is defined, it takes the place of `first`: one position, on the device. The pass then has the same
  // shapes at every position, which a graph needs.
  at::Tensor on_device;
  std::int64_t first_sequence = 0;  // In the cache.
};

// Each is [sequences, tokens, heads × head size], before any rotation.
struct AttentionInputs {
  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;
};

// The cosines and sines of a pass's positions, each [tokens, half the head size] in fp32.
struct Rotation {
  at::Tensor cosines;
  at::Tensor sines;
};

// Among the pass's own tokens. Returns a tensor like the queries. With `tuned` it may choose other operators.
at::Tensor AttendWithoutCache(const AttentionInputs& inputs, const Rotation& rotation, bool tuned = false);

struct CacheShape {
  std::int64_t layers = 0;
  std::int64_t sequences = 0;
  std::int64_t heads = 0;  // Of keys and values.
  std::int64_t positions = 0;
  std::int64_t head_size = 0;
};

// The keys and values of every layer, in memory that is allocated once.
class KeyValueCache {
 public:
  virtual ~KeyValueCache() = default;

  virtual bool takes_prompts_in_pieces() const { return false; }

  // Stores the pass's keys and values, and attends to them and to all before them. It may overwrite the
  // inputs.
  virtual at::Tensor Attend(std::int64_t layer, const AttentionInputs& inputs, const Rotation& rotation,
                            const Positions& positions) = 0;
};

std::unique_ptr<KeyValueCache> MakeTorchCache(const CacheShape& shape, c10::Device device,
                                              c10::ScalarType type);

// For the CPU kernels: it takes fp32 inputs, and no position on the device.
std::unique_ptr<KeyValueCache> MakePanelCache(const CacheShape& shape, const Kernels& kernels,
                                              c10::ScalarType type);

}  // namespace regatta::runner
