#include <ATen/ATen.h>

#include "runner/backends/mode.h"
#include "runner/backends/precision.h"
#include "runner/data/language_model.h"
#include "runner/data/tensor_batches.h"
#include "runner/devices/room.h"
#include "runner/harness/failure.h"
#include "runner/loops/trainer.h"
#include "runner/models/decoder.h"

namespace regatta::runner {
namespace {

// The weights of LoRA's adapters on every linear layer.
double AdapterWeights(const DecoderConfig& config, std::int64_t rank) {
  const std::int64_t sides =
      (7 * config.width) + (2 * (config.query_width() + config.key_width())) + (3 * config.inner_width);
  return static_cast<double>(config.layers * rank * sides);
}

// A trained matrix takes three products: forward, for its input's gradient and for its own. A frozen one
// takes two.
double TrainingFlop(const DecoderConfig& config, std::int64_t length, std::int64_t rank) {
  const double base = config.LayerWeights() + static_cast<double>(config.vocabulary * config.width);
  const double products = rank == 0 ? 3 * base : (2 * base) + (3 * AdapterWeights(config, rank));
  return (2 * products * static_cast<double>(length)) + (3 * config.AttentionFlop(length));
}

// The amounts are the least that it can need, so that no model which fits is skipped.
void RequireRoomToTrain(const Context& context, const DecoderConfig& config, const DecoderOptions& options) {
  const bool whole = options.lora_rank == 0;
  const double trained = whole ? config.Parameters() : AdapterWeights(config, options.lora_rank);
  const std::int64_t tokens =
      context.group.ShareOf(context.params.Integer("batch")).count * context.params.Integer("length");
  const std::int64_t kept =
      (config.layers * ((4 * config.width) + (3 * config.inner_width))) + (2 * config.vocabulary);
  RequireRoom(context.device,
              {{"weights", (4 * trained) + (whole ? 0 : BytesOfWeights(config, Quant::kNone, options.type))},
               {"optimiser", 8 * trained},
               {"gradients or activations",
                std::max(4 * trained, static_cast<double>(tokens * kept * at::elementSize(options.type)))}},
              whole ? "try adapter=lora, or lower batch or length" : "lower batch or length");
}

// Each sequence has one token more than `length`, since the targets are the inputs moved by one.
Batch NextTokenBatch(const at::Tensor& sequences, c10::Device device) {
  return {.inputs = {sequences.slice(1, 0, -1).contiguous().to(device)},
          .targets = sequences.slice(1, 1).contiguous().to(device)};
}

void UseRandomSequences(const Context& context, const DecoderConfig& config, Recipe& recipe) {
  const std::int64_t batch_size = context.params.Integer("batch");
  const Share share = context.group.ShareOf(batch_size);
  const at::Tensor all =
      at::randint(config.vocabulary, {batch_size, context.params.Integer("length") + 1}, at::kLong);
  Batch batch = NextTokenBatch(all.narrow(0, share.first, share.count), context.device.torch());
  batch.share = share;
  recipe.training = CycleOf({batch});
  context.events.Environment("data", "synthetic");
}

// The last tenth of the text is for validation.
void UseText(const Context& context, const DecoderConfig& config, Recipe& recipe) {
  constexpr std::int64_t kMostTokens = 1 << 30;
  const std::int64_t length = context.params.Integer("length");
  const at::Tensor all = ReadSequences(context, config, length + 1, kMostTokens / length);
  if (all.size(0) < 2) {
    throw Failure(kBadInput, context.params.Word("data"), " is too short for two sequences of ", length,
                  " tokens, one to train on and one to validate on; lower length");
  }
  const std::int64_t held_out = std::max<std::int64_t>(all.size(0) / 10, 1);
  const c10::Device device = context.device.torch();
  recipe.training = TensorBatches(context, NextTokenBatch(all.slice(0, 0, -held_out), device),
                                  context.params.Integer("seed"));
  recipe.validation = TensorBatches(context, NextTokenBatch(all.slice(0, -held_out), device), std::nullopt);
}

std::unique_ptr<Workload> SetUpLlmTraining(const Context& context) {
  const std::int64_t length = context.params.Integer("length");
  const DecoderConfig config = ChooseDecoder(context, length);
  Recipe recipe{.weights = NewWeights(context)};
  const DecoderOptions options{
      .device = context.device.torch(),
      .type = ApplyPrecision(context),
      .tuned = context.strategy.fused,
      .traced = context.strategy.compiled,
      .trained = &recipe.weights,
      .lora_rank = context.params.Is("adapter", "lora") ? context.params.Integer("rank") : 0};
  RequireRoomToTrain(context, config, options);
  (context.params.Is("data", "synthetic") ? UseRandomSequences : UseText)(context, config, recipe);
  const c10::ScalarType stored = options.lora_rank > 0 ? options.type : at::kFloat;
  const auto decoder =
      std::make_shared<Decoder>(config, OpenDecoderWeights(context, config, stored), options);
  decoder->ReservePositions(length);
  recipe.score_batch = [decoder](const Batch& batch, Pass /*pass*/) {
    return BatchScore{.loss = decoder->Loss(batch.inputs[0], batch.targets)};
  };
  recipe.work_per_sample = static_cast<double>(length);
  recipe.flop_per_sample = TrainingFlop(config, length, options.lora_rank);
  recipe.optimizer = AdamOptions{.weight_decay = 0.01};
  recipe.schedule = WarmUpAndLinearDecay;
  return MakeTrainer(context, std::move(recipe));
}

CatalogEntry LlmTrainEntry() {
  return {{.name = "llm-train",
           .summary = "Trains a language model of the Llama family with AdamW, whole or with LoRA",
           .parameters = WithDecoderParameters(TrainingParameters(
               1, 1,
               {PathParameter("data", "A UTF-8 file, whose last tenth is for validation", {"synthetic"}),
                IntegerParameter("length", "Tokens in a sequence", 512, 2, 1 << 20),
                ChoiceParameter("adapter", "With lora, only adapters on the layers' matrices are trained",
                                {"none", "lora"}),
                IntegerParameter("rank", "Of LoRA's adapters", 16, 1, 1024),
                LearningRateParameter("The peak learning rate", "5e-05")})),
           .metrics = TrainingMetrics("tokens/s", /*has_accuracy=*/false)},
          SetUpLlmTraining};
}

const Registration kLlmTrain(LlmTrainEntry);

}  // namespace
}  // namespace regatta::runner
