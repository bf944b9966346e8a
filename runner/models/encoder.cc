#include "runner/models/encoder.h"

#include <ATen/ATen.h>

namespace regatta::runner {
namespace {

using Family = EncoderConfig::Family;

constexpr double kDeviation = 0.02;
constexpr double kDropout = 0.1;

Linear Dense(const Scope& scope, std::int64_t inputs, std::int64_t outputs) {
  Linear linear(scope, inputs, outputs);
  Redraw(linear.weight, kDeviation);
  Redraw(linear.bias, 0);
  return linear;
}

at::Tensor Drop(const at::Tensor& x, Mode mode, double share = kDropout) {
  return at::dropout(x, share, mode == Mode::kTrain);
}

struct Embeddings {
  Embeddings(const Scope& scope, const EncoderConfig& config)
      : first_position(config.first_position()), norm(scope / "LayerNorm", config.width, config.epsilon) {
    const auto table = [&](const char* name, std::int64_t rows) {
      return (scope / name).Parameter("weight", at::randn({rows, config.width}).mul_(kDeviation));
    };
    words = table("word_embeddings", config.vocabulary);
    positions = table("position_embeddings", config.positions);
    if (config.token_types > 0) types = table("token_type_embeddings", config.token_types);
  }

  at::Tensor operator()(const at::Tensor& ids, Mode mode) const {
    const at::Tensor x =
        at::embedding(words, ids) + positions.slice(0, first_position, first_position + ids.size(1));
    return Drop(norm(types.defined() ? x + types[0] : x), mode);
  }

  std::int64_t first_position;
  LayerNorm norm;
  at::Tensor words, positions, types;
};

struct LayerNames {
  const char *layers, *query, *key, *value, *output, *attention_norm, *expand, *contract, *norm;
};
constexpr LayerNames kBertNames = {
    "encoder.layer",        "attention.self.query",   "attention.self.key",
    "attention.self.value", "attention.output.dense", "attention.output.LayerNorm",
    "intermediate.dense",   "output.dense",           "output.LayerNorm"};
constexpr LayerNames kDistilBertNames = {"transformer.layer", "attention.q_lin",   "attention.k_lin",
                                         "attention.v_lin",   "attention.out_lin", "sa_layer_norm",
                                         "ffn.lin1",          "ffn.lin2",          "output_layer_norm"};

struct Layer {
  Layer(const Scope& scope, const EncoderConfig& config, const LayerNames& names)
      : heads(config.heads),
        attention_output_dropout(config.family == Family::kDistilBert ? 0 : kDropout),
        query(Dense(scope / names.query, config.width, config.width)),
        key(Dense(scope / names.key, config.width, config.width)),
        value(Dense(scope / names.value, config.width, config.width)),
        output(Dense(scope / names.output, config.width, config.width)),
        attention_norm(scope / names.attention_norm, config.width, config.epsilon),
        expand(Dense(scope / names.expand, config.width, config.inner_width)),
        contract(Dense(scope / names.contract, config.inner_width, config.width)),
        norm(scope / names.norm, config.width, config.epsilon) {}

  at::Tensor operator()(const at::Tensor& x, const std::optional<at::Tensor>& mask, Mode mode) const {
    const auto by_head = [&](const Linear& projection) {
      return projection(x).unflatten(2, {heads, -1}).transpose(1, 2);
    };
    const at::Tensor attended = at::scaled_dot_product_attention(by_head(query), by_head(key), by_head(value),
                                                                 mask, mode == Mode::kTrain ? kDropout : 0);
    ForwardFlop() += 4 * static_cast<double>(x.numel() * x.size(1));
    const at::Tensor y =
        attention_norm(x + Drop(output(attended.transpose(1, 2).flatten(2)), mode, attention_output_dropout));
    return norm(y + Drop(contract(at::gelu(expand(y))), mode));
  }

  std::int64_t heads;
  double attention_output_dropout;
  Linear query, key, value, output;
  LayerNorm attention_norm;
  Linear expand, contract;
  LayerNorm norm;
};

TextModel MakeBody(const Scope& scope, const EncoderConfig& config) {
  const LayerNames& names = config.family == Family::kDistilBert ? kDistilBertNames : kBertNames;
  const Embeddings embeddings(scope / "embeddings", config);
  std::vector<Layer> layers;
  layers.reserve(config.layers);
  for (std::int64_t i = 0; i < config.layers; ++i)
    layers.emplace_back(scope / names.layers / i, config, names);
  return [embeddings, layers](const std::vector<at::Tensor>& input, Mode mode) {
    const auto mask = input.size() > 1 ? std::optional(input[1].unsqueeze(1).unsqueeze(1)) : std::nullopt;
    at::Tensor x = embeddings(input[0], mode);
    for (const Layer& layer : layers) x = layer(x, mask, mode);
    return x;
  };
}

}  // namespace

TextModel MakeEncoder(const Scope& scope, const EncoderConfig& config) {
  TextModel body = MakeBody(scope, config);
  if (config.family != Family::kDistilBert) Dense(scope / "pooler.dense", config.width, config.width);
  return body;
}

TextModel MakeTextClassifier(const Scope& scope, const EncoderConfig& config, std::int64_t classes) {
  constexpr std::array kHiddenNames = {"pooler.dense", "pre_classifier", "classifier.dense"};  // By family.
  const Family family = config.family;
  const TextModel body = MakeBody(scope, config);
  const Linear hidden =
      Dense(scope / kHiddenNames.at(static_cast<std::size_t>(family)), config.width, config.width);
  const Linear output = Dense(scope / (family == Family::kRoberta ? "classifier.out_proj" : "classifier"),
                              config.width, classes);
  return [=](const std::vector<at::Tensor>& input, Mode mode) {
    const at::Tensor first_token = body(input, mode).select(1, 0);
    if (family == Family::kDistilBert) return output(Drop(hidden(first_token).relu(), mode, 0.2));
    return output(
        Drop(hidden(family == Family::kRoberta ? Drop(first_token, mode) : first_token).tanh(), mode));
  };
}

std::vector<std::string> HeadNames() { return {"pooler.", "pre_classifier.", "classifier."}; }

}  // namespace regatta::runner
