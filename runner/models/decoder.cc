#include "runner/models/decoder.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

#include "runner/devices/threads.h"
#include "runner/harness/failure.h"
#include "runner/nn/linear_group.h"
#include "runner/nn/panel_weights.h"

namespace regatta::runner {
namespace {

Quant HeadQuant(Quant quant) { return quant == Quant::kNone ? quant : Quant::kInt8; }

// In fp32 and in transformers' order, so that late positions round as they do there.
at::Tensor RopeFrequencies(const DecoderConfig& config) {
  const at::Tensor frequencies =
      at::pow(config.rope_base, at::arange(0, config.head_size, 2, at::kFloat) / config.head_size)
          .reciprocal();
  const auto& [factor, original_positions, low, high] = config.rope_scaling;
  if (!original_positions) return frequencies / factor;
  const at::Tensor turns = frequencies * (*original_positions / (2 * std::numbers::pi));
  const at::Tensor unscaled_share = ((turns - low) / (high - low)).clamp(0, 1);
  return ((1 - unscaled_share) * frequencies / factor) + (unscaled_share * frequencies);
}

void ForEachRow(std::int64_t rows, const std::function<void(std::int64_t)>& work) {
  ParallelFor(rows, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; ++row) work(row);
  });
}

}  // namespace

struct Decoder::Parts {
  struct Layer {
    at::Tensor attention_gain;
    LinearGroup queries_keys_values;
    LinearGroup attention_output;
    at::Tensor mlp_gain;
    LinearGroup gate_and_up;
    LinearGroup down;
  };

  LinearGroup embeddings;  // Only its weights are used, as a table.
  std::vector<Layer> layers;
  at::Tensor final_gain;
  LinearGroup head;
};

// Reads each weight, and keeps it in the form that the options ask for.
class Decoder::Builder {
 public:
  Builder(const DecoderConfig& config, DecoderWeights weights, const DecoderOptions& options)
      : config_(config),
        weights_(std::move(weights)),
        options_(options),
        trains_all_(options.trained != nullptr && options.lora_rank == 0),
        activations_(
            at::device(options.device).dtype(options.kernels != nullptr ? at::kFloat : options.type)) {
    if (options.kernels) packer_.emplace(*options.kernels);
  }

  Parts Build() {
    const Quant head_quant = HeadQuant(options_.quant);
    Parts parts;
    parts.embeddings = Linears("", {{"model.embed_tokens", config_.vocabulary}}, config_.width,
                               config_.tied ? head_quant : Quant::kNone);
    for (std::int64_t i = 0; i < config_.layers; ++i)
      parts.layers.push_back(Layer(Text("model.layers.", i, ".")));
    parts.final_gain = Vector("model.norm.weight", config_.width);
    parts.head = config_.tied ? parts.embeddings
                              : Linears("", {{"lm_head", config_.vocabulary}}, config_.width, head_quant);
    return parts;
  }

 private:
  using Outputs = std::vector<std::pair<std::string, std::int64_t>>;

  Parts::Layer Layer(const std::string& prefix) {
    const auto linears = [&](const std::string& block, const Outputs& outputs, std::int64_t inputs,
                             bool biased = false) {
      LinearGroup group = Linears(prefix + block, outputs, inputs, options_.quant);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const std::string name = prefix + block + outputs[i].first;
        if (biased) group.parts[i].bias = Vector(name + ".bias", outputs[i].second);
        if (options_.lora_rank > 0) AddAdapter(name, inputs, group.parts[i]);
      }
      return group;
    };
    const std::int64_t keys = config_.key_width();
    return {Vector(prefix + "input_layernorm.weight", config_.width),
            linears("self_attn.", {{"q_proj", config_.query_width()}, {"k_proj", keys}, {"v_proj", keys}},
                    config_.width, config_.has_biases),
            linears("self_attn.", {{"o_proj", config_.width}}, config_.query_width()),
            Vector(prefix + "post_attention_layernorm.weight", config_.width),
            linears("mlp.", {{"gate_proj", config_.inner_width}, {"up_proj", config_.inner_width}},
                    config_.width),
            linears("mlp.", {{"down_proj", config_.width}}, config_.inner_width)};
  }

  LinearGroup Linears(const std::string& prefix, const Outputs& outputs, std::int64_t inputs, Quant quant) {
    LinearGroup group;
    std::vector<RowSource> sources;
    for (const auto& [name, count] : outputs) {
      const RowSource& source =
          sources.emplace_back(weights_.Matrix(prefix + name + ".weight", count, inputs));
      group.parts.push_back({.outputs = count});
      if (trains_all_)
        group.parts.back().weight =
            Train(prefix + name + ".weight", source.Whole(options_.device, at::kFloat));
    }
    if (trains_all_) return group;
    const RowSource source = Stack(std::move(sources));
    group.frozen = packer_ ? packer_->Pack(source, quant, options_.type)
                           : MakeTorchMatrix(source, quant, options_.device, options_.type, options_.traced);
    if (packer_ || quant == Quant::kInt4) CheckMatrix(*group.frozen, source, quant, activations_);
    return group;
  }

  // As PEFT starts them, so that the model is unchanged at first.
  void AddAdapter(const std::string& name, std::int64_t inputs, LinearGroup::Part& part) const {
    const double bound = 1 / std::sqrt(static_cast<double>(inputs));
    part.down =
        Train(name + ".lora_A.weight", at::empty({options_.lora_rank, inputs}).uniform_(-bound, bound));
    part.up = Train(name + ".lora_B.weight", at::zeros({part.outputs, options_.lora_rank}));
  }

  at::Tensor Vector(const std::string& name, std::int64_t size) {
    const at::Tensor values = weights_.Vector(name, size);
    return trains_all_ ? Train(name, values.to(at::kFloat)) : values.to(activations_);
  }

  at::Tensor Train(const std::string& name, const at::Tensor& initial) const {
    return options_.trained->Add(name, initial, /*learned=*/true);
  }

  const DecoderConfig& config_;
  DecoderWeights weights_;
  const DecoderOptions& options_;
  bool trains_all_;
  at::TensorOptions activations_;
  std::optional<PanelPacker> packer_;
};

Decoder::Decoder(const DecoderConfig& config, DecoderWeights weights, const DecoderOptions& options)
    : config_(config), options_(options) {
  if (options.quant != Quant::kNone &&
      (config.width | config.inner_width | config.query_width() | (2 * config.key_width())) % kInt4Group != 0)
    throw Failure(kUnsupported, "quant needs a model whose widths are multiples of ", kInt4Group);
  parts_ = std::make_unique<Parts>(Builder(config_, std::move(weights), options_).Build());
}

Decoder::~Decoder() = default;

void Decoder::ReservePositions(std::int64_t count) {
  const at::Tensor angles = at::arange(count, at::kFloat).unsqueeze(1) * RopeFrequencies(config_);
  rotation_ = {angles.cos().to(options_.device), angles.sin().to(options_.device)};
}

std::unique_ptr<KeyValueCache> Decoder::MakeCache(std::int64_t sequences, std::int64_t positions) const {
  const CacheShape shape{config_.layers, sequences, config_.key_heads, positions, config_.head_size};
  if (options_.kernels) return MakePanelCache(shape, *options_.kernels, options_.type);
  return MakeTorchCache(shape, options_.device, options_.type);
}

at::Tensor Decoder::Hidden(const at::Tensor& ids, KeyValueCache* cache, const Positions& positions) const {
  const auto at_positions = [&](const at::Tensor& table) {
    return positions.on_device.defined() ? table.index_select(0, positions.on_device)
                                         : table.narrow(0, positions.first, ids.size(1));
  };
  const Rotation rotation{at_positions(rotation_.cosines), at_positions(rotation_.sines)};
  const LinearGroup& table = parts_->embeddings;
  at::Tensor x = table.frozen ? table.frozen->Rows(ids) : at::embedding(table.parts[0].weight, ids);
  for (std::int64_t index = 0; const Parts::Layer& layer : parts_->layers) {
    {  // What attention has used is freed before the MLP, which needs the most memory.
      const Tensors heads = layer.queries_keys_values(Normalize(x, layer.attention_gain));
      const AttentionInputs inputs{heads[0], heads[1], heads[2]};
      x = layer.attention_output.AddTo(
          x, cache != nullptr ? cache->Attend(index++, inputs, rotation, positions)
                              : AttendWithoutCache(inputs, rotation, options_.tuned && !options_.traced));
    }
    const Tensors inner = layer.gate_and_up(Normalize(x, layer.mlp_gain));
    x = layer.down.AddTo(x, Gate(inner[0], inner[1]));
  }
  return x;
}

at::Tensor Decoder::Logits(const at::Tensor& hidden) const {
  return parts_->head(Normalize(hidden, parts_->final_gain))[0];
}

at::Tensor Decoder::Loss(const at::Tensor& ids, const at::Tensor& targets) const {
  return at::cross_entropy_loss(Logits(Hidden(ids)).flatten(0, 1), targets.flatten());
}

at::Tensor Decoder::Normalize(const at::Tensor& x, const at::Tensor& gain) const {
  if (!options_.kernels) return at::rms_norm(x, {config_.width}, gain, config_.epsilon);
  at::Tensor y = at::empty(x.sizes());
  const FloatRows from = RowsOf(x);
  const FloatRows to = RowsOf(y);
  ForEachRow(from.count, [&](std::int64_t row) {
    options_.kernels->normalize(from.data + (row * from.stride), gain.const_data_ptr<float>(),
                                static_cast<float>(config_.epsilon), config_.width,
                                to.data + (row * to.stride));
  });
  return y;
}

at::Tensor Decoder::Gate(const at::Tensor& gate, const at::Tensor& up) const {
  if (!options_.kernels) return at::silu(gate) * up;
  const FloatRows gates = RowsOf(gate);
  const FloatRows ups = RowsOf(up);
  ForEachRow(gates.count, [&](std::int64_t row) {
    options_.kernels->gate(gates.data + (row * gates.stride), ups.data + (row * ups.stride),
                           config_.inner_width);
  });
  return gate;
}

double BytesReadInAStep(const DecoderConfig& config, Quant quant, c10::ScalarType type) {
  const std::int64_t outputs = config.query_width() + (2 * config.key_width()) + (2 * config.inner_width);
  const double layer = MatrixBytes(outputs, config.width, quant, type) +
                       MatrixBytes(config.width, config.query_width(), quant, type) +
                       MatrixBytes(config.width, config.inner_width, quant, type);
  return (static_cast<double>(config.layers) * layer) +
         MatrixBytes(config.vocabulary, config.width, HeadQuant(quant), type);
}

double BytesOfWeights(const DecoderConfig& config, Quant quant, c10::ScalarType type) {
  return BytesReadInAStep(config, quant, type) +
         (config.tied ? 0 : MatrixBytes(config.vocabulary, config.width, Quant::kNone, type));
}

}  // namespace regatta::runner
