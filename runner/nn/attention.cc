#include "runner/nn/attention.h"

#include <ATen/ATen.h>

#include <cmath>

namespace regatta::runner {
namespace {

// Returns each as [sequences, heads, tokens, head size], with the queries and the keys rotated.
AttentionInputs SplitAndRotate(const AttentionInputs& inputs, const Rotation& rotation) {
  const std::int64_t half = rotation.cosines.size(1);
  const c10::ScalarType type = inputs.queries.scalar_type();
  const at::Tensor cosines = at::cat({rotation.cosines, rotation.cosines}, 1).to(type).unsqueeze(1);
  const at::Tensor sines = at::cat({-rotation.sines, rotation.sines}, 1).to(type).unsqueeze(1);
  const auto heads = [&](const at::Tensor& x) { return x.unflatten(2, {-1, 2 * half}); };
  const auto rotated = [&](const at::Tensor& x) { return at::addcmul(x * cosines, x.roll(half, 3), sines); };
  return {rotated(heads(inputs.queries)).transpose(1, 2), rotated(heads(inputs.keys)).transpose(1, 2),
          heads(inputs.values).transpose(1, 2)};
}

// PyTorch's own sharing of heads falls back to a slow path on several devices, so they are copied here.
at::Tensor AttendCausally(const AttentionInputs& heads) {
  const std::int64_t group = heads.queries.size(1) / heads.keys.size(1);
  const auto shared = [&](const at::Tensor& x) {
    return x.unsqueeze(2).expand({-1, -1, group, -1, -1}).flatten(1, 2);
  };
  return at::scaled_dot_product_attention(heads.queries, shared(heads.keys), shared(heads.values), {}, 0,
                                          /*is_causal=*/true)
      .transpose(1, 2)
      .flatten(2);
}

// Plain products over tiles of queries, each with the keys up to its end. The queries that share a head go in
// as one matrix.
at::Tensor AttendInTiles(const AttentionInputs& heads) {
  constexpr std::int64_t kTile = 128;
  const at::Tensor keys = heads.keys.flatten(0, 1);
  const at::Tensor values = heads.values.flatten(0, 1);
  const std::int64_t group = heads.queries.size(1) / heads.keys.size(1);
  const double scale = 1 / std::sqrt(static_cast<double>(keys.size(2)));
  std::vector<at::Tensor> outputs;
  std::int64_t end = 0;
  for (const at::Tensor& tile : heads.queries.split(kTile, 2)) {
    const std::int64_t first = std::exchange(end, end + tile.size(2));
    const at::Tensor mask =
        at::full({group, tile.size(2), end}, -INFINITY, keys.options()).triu_(first + 1).flatten(0, 1);
    const at::Tensor scores = at::baddbmm(mask, tile.reshape({keys.size(0), -1, keys.size(2)}),
                                          keys.narrow(1, 0, end).transpose(1, 2), /*beta=*/1, scale);
    outputs.push_back(scores.softmax(2).bmm(values.narrow(1, 0, end)).view(tile.sizes()).transpose(1, 2));
  }
  return at::cat(outputs, 1).flatten(2);
}

class TorchCache final : public KeyValueCache {
 public:
  TorchCache(const CacheShape& shape, c10::Device device, c10::ScalarType type) {
    // Fused attention wants a mask whose rows are aligned.
    const std::int64_t positions = (shape.positions + 15) / 16 * 16;
    const auto zeros = [&] {
      return at::zeros({shape.sequences, shape.heads, positions, shape.head_size},
                       at::device(device).dtype(type));
    };
    for (std::int64_t layer = 0; layer < shape.layers; ++layer) layers_.push_back({zeros(), zeros()});
    all_positions_ = at::arange(positions, at::kLong).to(device);
  }

  at::Tensor Attend(std::int64_t layer, const AttentionInputs& inputs, const Rotation& rotation,
                    const Positions& positions) override {
    const AttentionInputs heads = SplitAndRotate(inputs, rotation);
    auto [keys, values] = layers_[layer];
    if (const std::int64_t sequences = heads.keys.size(0); sequences < keys.size(0)) {
      keys = keys.narrow(0, positions.first_sequence, sequences);
      values = values.narrow(0, positions.first_sequence, sequences);
    }
    const bool fixed_shapes = positions.on_device.defined();
    const at::Tensor written =
        fixed_shapes ? positions.on_device : all_positions_.narrow(0, positions.first, heads.keys.size(2));
    keys.index_copy_(2, written, heads.keys);
    values.index_copy_(2, written, heads.values);
    if (!fixed_shapes && positions.first == 0) return AttendCausally(heads);

    // The queries that share a head go in as if they were several tokens, so that it is read once. They all
    // see every position so far: `is_causal` would show a single query only the first.
    const at::Tensor queries = heads.queries.reshape({keys.size(0), keys.size(1), -1, keys.size(3)});
    const at::Tensor output =
        fixed_shapes ? at::scaled_dot_product_attention(queries, keys, values,
                                                        (all_positions_ <= written).unsqueeze(0))
                     : at::scaled_dot_product_attention(queries, keys.narrow(2, 0, positions.first + 1),
                                                        values.narrow(2, 0, positions.first + 1));
    return output.reshape({keys.size(0), 1, -1});
  }

 private:
  struct Layer {
    at::Tensor keys;
    at::Tensor values;
  };

  std::vector<Layer> layers_;
  at::Tensor all_positions_;
};

}  // namespace

at::Tensor AttendWithoutCache(const AttentionInputs& inputs, const Rotation& rotation, bool tuned) {
  // Without MKL, PyTorch's fused attention gets a quarter of a CPU's rate. The tiles keep every score for the
  // backward pass, which long sequences have no room for.
  constexpr std::int64_t kMostTiledTokens = 1024;
  const bool in_tiles =
      tuned && inputs.queries.is_cpu() && !at::hasMKL() && inputs.queries.size(1) <= kMostTiledTokens;
  return (in_tiles ? AttendInTiles : AttendCausally)(SplitAndRotate(inputs, rotation));
}

std::unique_ptr<KeyValueCache> MakeTorchCache(const CacheShape& shape, c10::Device device,
                                              c10::ScalarType type) {
  return std::make_unique<TorchCache>(shape, device, type);
}

}  // namespace regatta::runner
