#include "runner/models/encoder.h"

#include <ATen/ATen.h>

#include <cmath>

#include "runner/nn/dropout.h"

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

at::Tensor Drop(const at::Tensor& x, Pass pass, double share = kDropout) { return Dropout(x, pass, share); }

// Each is [batch, head, token, width].
at::Tensor Attend(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                  const std::optional<at::Tensor>& mask, Pass pass) {
  ForwardFlop() += 4 * static_cast<double>(query.numel() * key.size(2));
  // The CPU's fused kernel has no dropout, and without MKL it is twenty times slower in 16 bits than in fp32.
  const bool fused_is_best = !query.is_cpu() || (pass.frozen && query.scalar_type() == at::kFloat);
  if (!pass.tuned || fused_is_best)
    return at::scaled_dot_product_attention(query, key, value, mask,
                                            pass.trains && pass.drops ? kDropout : 0);
  const at::Tensor scores =
      at::baddbmm(at::zeros({}, query.options()), query.flatten(0, 1), key.flatten(0, 1).mT(),
                  /*beta=*/0, /*alpha=*/1 / std::sqrt(query.size(3)))
          .unflatten(0, {-1, query.size(1)});
  return Drop((mask ? scores.where(*mask, -INFINITY) : scores).softmax(3), pass).matmul(value);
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

  at::Tensor operator()(const at::Tensor& ids, Pass pass) const {
    const at::Tensor x =
        at::embedding(words, ids) + positions.slice(0, first_position, first_position + ids.size(1));
    return Drop(norm(types.defined() ? x + types[0] : x), pass);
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

  at::Tensor operator()(const at::Tensor& x, const std::optional<at::Tensor>& mask, Pass pass) const {
    std::vector<at::Tensor> projections;
    if (pass.frozen) {
      if (!joined) joined.emplace(std::vector{&query, &key, &value});
      projections = (*joined)(x, pass).chunk(3, 2);
    } else {
      projections = {query(x, pass), key(x, pass), value(x, pass)};
    }
    for (at::Tensor& each : projections) each = each.unflatten(2, {heads, -1}).transpose(1, 2);
    const at::Tensor attended = Attend(projections[0], projections[1], projections[2], mask, pass);
    const at::Tensor y = attention_norm(
        x + Drop(output(attended.transpose(1, 2).flatten(2), pass), pass, attention_output_dropout));
    return norm(y + Drop(contract(expand(y, pass, Activation::kGelu), pass), pass));
  }

  std::int64_t heads;
  double attention_output_dropout;
  Linear query, key, value, output;
  mutable std::optional<Linear> joined;  // Query, key and value as one layer, made in the first frozen pass.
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
  return [embeddings, layers](const std::vector<at::Tensor>& input, Pass pass) {
    const auto mask = input.size() > 1 ? std::optional(input[1].unsqueeze(1).unsqueeze(1)) : std::nullopt;
    at::Tensor x = embeddings(input[0], pass);
    for (const Layer& layer : layers) x = layer(x, mask, pass);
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
  return [=](const std::vector<at::Tensor>& input, Pass pass) {
    const at::Tensor first_token = body(input, pass).select(1, 0);
    if (family == Family::kDistilBert) return output(Drop(hidden(first_token, pass).relu(), pass, 0.2), pass);
    const at::Tensor features =
        hidden(family == Family::kRoberta ? Drop(first_token, pass) : first_token, pass);
    return output(Drop(features.tanh(), pass), pass);
  };
}

std::vector<std::string> HeadNames() { return {"pooler.", "pre_classifier.", "classifier."}; }

}  // namespace regatta::runner
