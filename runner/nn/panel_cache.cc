#include <ATen/ATen.h>

#include <bit>
#include <cmath>

#include "runner/devices/threads.h"
#include "runner/nn/attention.h"
#include "runner/nn/panel_weights.h"

namespace regatta::runner {
namespace {

// The tokens whose scores are computed together. Half a tile's scores on the diagonal are wasted.
constexpr std::int64_t kQueryTile = 48;

std::int64_t RoundUp(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

// Each head's keys are a PanelMatrix of positions by features, and its values one of features by positions.
// So both halves of attention are the product that the weights take too.
class PanelCache final : public KeyValueCache {
 public:
  PanelCache(const CacheShape& shape, const Kernels& kernels, c10::ScalarType type)
      : shape_(shape),
        kernels_(kernels),
        format_(PanelFormatOf(type)),
        element_bytes_(static_cast<std::int64_t>(at::elementSize(type))),
        positions_(RoundUp(shape.positions, kernels.panel_width)),
        memory_(at::zeros({shape.layers, shape.sequences, shape.heads, 2,
                           positions_ * RoundUp(shape.head_size, kernels.panel_width)},
                          type)) {}

  bool takes_prompts_in_pieces() const override { return true; }

  at::Tensor Attend(std::int64_t layer, const AttentionInputs& inputs, const Rotation& rotation,
                    const Positions& positions) override {
    at::Tensor output = at::empty(inputs.queries.sizes());
    const Call call{.layer = layer,
                    .first_sequence = positions.first_sequence,
                    .first = positions.first,
                    .tokens = output.size(1),
                    .query_heads = output.size(2) / shape_.head_size,
                    .queries = RowsOf(inputs.queries),
                    .keys = RowsOf(inputs.keys),
                    .values = RowsOf(inputs.values),
                    .cosines = RowsOf(rotation.cosines),
                    .sines = RowsOf(rotation.sines),
                    .output = RowsOf(output)};
    ParallelFor(call.queries.count, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t row = first; row < end; ++row) RotateAndStore(call, row);
    });
    const std::int64_t tiles = (call.tokens + kQueryTile - 1) / kQueryTile;
    ParallelFor(output.size(0) * call.query_heads * tiles, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t task = first; task < end;)
        task += call.tokens == 1 ? AttendForHeads(call, task, end)
                                 : AttendForTile(call, task / tiles, task % tiles);
    });
    return output;
  }

 private:
  struct Call {
    std::int64_t layer;
    std::int64_t first_sequence;
    std::int64_t first;
    std::int64_t tokens;
    std::int64_t query_heads;
    FloatRows queries;
    FloatRows keys;
    FloatRows values;
    FloatRows cosines;
    FloatRows sines;
    FloatRows output;
  };

  struct Head {
    PanelMatrix keys;
    PanelMatrix values;
  };

  // As far as the position `end`.
  Head HeadAt(const Call& call, std::int64_t sequence, std::int64_t head, std::int64_t end) const {
    const std::int64_t element = (call.layer * memory_.stride(0)) +
                                 ((call.first_sequence + sequence) * memory_.stride(1)) +
                                 (head * memory_.stride(2));
    char* const keys = static_cast<char*>(memory_.data_ptr()) + (element * element_bytes_);
    const std::int64_t input_bytes = kernels_.panel_width * element_bytes_;
    return {{keys, shape_.head_size * input_bytes, end, shape_.head_size, format_},
            {keys + (memory_.stride(3) * element_bytes_), positions_ * input_bytes, shape_.head_size,
             RoundUp(end, 2), format_}};
  }

  void Put(const PanelMatrix& matrix, std::int64_t output, std::int64_t input, float value) const {
    const std::int64_t width = kernels_.panel_width;
    void* const panel =
        matrix.data + ((output >> std::countr_zero<std::uint64_t>(width)) * matrix.panel_bytes);
    const std::int64_t lane = output & (width - 1);
    if (format_ == PanelFormat::kBf16) {
      static_cast<at::BFloat16*>(panel)[(((input / 2 * width) + lane) * 2) + (input % 2)] = value;
    } else if (format_ == PanelFormat::kFp16) {
      static_cast<at::Half*>(panel)[(input * width) + lane] = value;
    } else {
      static_cast<float*>(panel)[(input * width) + lane] = value;
    }
  }

  // The queries also take the scores' scale.
  void RotateAndStore(const Call& call, std::int64_t row) const {
    const std::int64_t size = shape_.head_size;
    const std::int64_t token = row % call.tokens;
    const auto rotate = [&](FloatRows heads, std::int64_t head, float scale) {
      float* const features = heads.data + (row * heads.stride) + (head * size);
      kernels_.rotate(features, call.cosines.data + (token * call.cosines.stride),
                      call.sines.data + (token * call.sines.stride), size / 2, scale);
      return features;
    };
    for (std::int64_t head = 0; head < call.query_heads; ++head)
      rotate(call.queries, head, 1 / std::sqrt(static_cast<float>(size)));
    for (std::int64_t head = 0; head < shape_.heads; ++head) {
      const Head cached = HeadAt(call, row / call.tokens, head, positions_);
      const float* const key = rotate(call.keys, head, 1);
      const float* const value = call.values.data + (row * call.values.stride) + (head * size);
      for (std::int64_t feature = 0; feature < size; ++feature) {
        Put(cached.keys, call.first + token, feature, key[feature]);
        Put(cached.values, feature, call.first + token, value[feature]);
      }
    }
  }

  // Takes the query heads from `first` on that share its keys, up to `end`. Returns how many it took.
  std::int64_t AttendForHeads(const Call& call, std::int64_t first, std::int64_t end) const {
    const std::int64_t group = call.query_heads / shape_.heads;
    const std::int64_t sequence = first / call.query_heads;
    const std::int64_t head = first % call.query_heads;
    const std::int64_t count = std::min(group - (head % group), end - first);
    const auto heads_of = [&](FloatRows rows) {
      return FloatRows{rows.data + (sequence * rows.stride) + (head * shape_.head_size), count,
                       shape_.head_size};
    };
    AttendTo(HeadAt(call, sequence, head / group, call.first + 1), heads_of(call.queries), /*causal=*/false,
             heads_of(call.output));
    return count;
  }

  // `index` counts the query heads of all sequences.
  std::int64_t AttendForTile(const Call& call, std::int64_t index, std::int64_t tile) const {
    // Later tiles see more positions, so early and late ones alternate, which gives the threads equal work.
    const std::int64_t tiles = (call.tokens + kQueryTile - 1) / kQueryTile;
    const std::int64_t token = (tile % 2 == 0 ? tile / 2 : tiles - 1 - (tile / 2)) * kQueryTile;
    const std::int64_t count = std::min(kQueryTile, call.tokens - token);
    const std::int64_t sequence = index / call.query_heads;
    const std::int64_t head = index % call.query_heads;
    const auto tile_of = [&](FloatRows rows) {
      return FloatRows{
          rows.data + (((sequence * call.tokens) + token) * rows.stride) + (head * shape_.head_size), count,
          rows.stride};
    };
    AttendTo(HeadAt(call, sequence, head / (call.query_heads / shape_.heads), call.first + token + count),
             tile_of(call.queries), /*causal=*/true, tile_of(call.output));
    return 1;
  }

  // The last query sees all the head's positions. With `causal`, each one before it sees one fewer.
  void AttendTo(const Head& head, FloatRows queries, bool causal, FloatRows output) const {
    thread_local std::vector<float> memory;
    const std::int64_t stride = RoundUp(head.values.inputs, 16);
    memory.resize(std::max<std::size_t>(memory.size(), queries.count * stride));
    const FloatRows scores{memory.data(), queries.count, stride};
    kernels_.multiply(queries, head.keys, scores, /*adds=*/false);
    for (std::int64_t row = 0; row < queries.count; ++row) {
      float* const weights = scores.data + (row * stride);
      const std::int64_t seen = head.keys.outputs - (causal ? queries.count - 1 - row : 0);
      kernels_.softmax(weights, seen);
      std::fill(weights + seen, weights + head.values.inputs, 0.0F);
    }
    kernels_.multiply(scores, head.values, output, /*adds=*/false);
  }

  CacheShape shape_;
  const Kernels& kernels_;
  PanelFormat format_;
  std::int64_t element_bytes_;
  std::int64_t positions_;
  at::Tensor memory_;
};

}  // namespace

std::unique_ptr<KeyValueCache> MakePanelCache(const CacheShape& shape, const Kernels& kernels,
                                              c10::ScalarType type) {
  return std::make_unique<PanelCache>(shape, kernels, type);
}

}  // namespace regatta::runner
