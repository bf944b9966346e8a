#include <ATen/ATen.h>

#include <algorithm>
#include <random>

#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/data/tensor_batches.h"
#include "runner/data/text_batches.h"
#include "runner/datasets/labelled_text.h"
#include "runner/loops/trainer.h"
#include "runner/models/encoder.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {
namespace {

using Sample = std::pair<Tokens, std::int64_t>;

// Texts of about the same length share a batch, so that little of the work is padding. Each pass shuffles the
// texts within a length, and the batches.
class SimilarLengths final : public Batches {
 public:
  SimilarLengths(const Context& context, std::vector<Sample> samples, Tokenizer tokenizer,
                 EncoderConfig config)
      : group_(context.group),
        samples_(std::move(samples)),
        tokenizer_(std::move(tokenizer)),
        config_(std::move(config)),
        device_(context.device.torch()),
        batch_size_(context.params.Integer("batch")),
        seed_(context.params.Integer("seed")) {}

  std::int64_t samples() const override { return std::ssize(samples_); }
  std::int64_t per_pass() const override { return (samples() + batch_size_ - 1) / batch_size_; }
  void Rewind() override { served_ = 0; }

  Batch Next() override {
    if (served_ % per_pass() == 0) Deal();
    std::vector<Tokens> texts;
    Tokens labels;
    const std::span whole(batches_[served_++ % per_pass()]);
    const Share share = group_.ShareOf(std::ssize(whole));
    for (const Sample* sample : whole.subspan(share.first, share.count)) {
      texts.push_back(sample->first);
      labels.push_back(sample->second);
    }
    return {.inputs = EncoderInput(texts, tokenizer_, config_, device_),
            .targets = at::tensor(labels).to(device_),
            .share = share};
  }

 private:
  void Deal() {
    std::mt19937 random(seed_ + served_);
    std::vector<const Sample*> order;
    order.reserve(samples_.size());
    for (const Sample& sample : samples_) order.push_back(&sample);
    std::ranges::shuffle(order, random);
    std::ranges::stable_sort(order, {}, [](const Sample* sample) { return sample->first.size(); });
    batches_.assign(per_pass(), {});
    for (std::int64_t i = 0; i < samples(); ++i) batches_[i / batch_size_].push_back(order[i]);
    std::ranges::shuffle(batches_, random);
  }

  const Group& group_;
  std::vector<Sample> samples_;
  Tokenizer tokenizer_;
  EncoderConfig config_;
  c10::Device device_;
  std::int64_t batch_size_;
  std::int64_t seed_;
  std::vector<std::vector<const Sample*>> batches_;
  std::int64_t served_ = 0;
};

// Each of these gives the recipe its data, and returns the number of classes.
std::int64_t UseSyntheticData(const Context& context, const EncoderConfig& config, Recipe& recipe) {
  const std::int64_t classes = std::max<std::int64_t>(std::ssize(config.labels), 2);
  const Share share = context.group.ShareOf(context.params.Integer("batch"));
  std::vector<Tokens> texts(share.count);
  for (Tokens& text : texts) text = RandomTokens(context.params.Integer("length") - 2, config);
  recipe.training =
      CycleOf({{.inputs = EncoderInput(texts, {}, config, context.device.torch()),
                .targets = at::randint(classes, {share.count}, at::kLong).to(context.device.torch()),
                .share = share}});
  context.events.Environment("data", "synthetic");
  return classes;
}

std::int64_t UseRealData(const Context& context, const EncoderConfig& config, Recipe& recipe) {
  const TextData data = OpenTextFolder(context.params.Word("data"), config.labels);
  const Tokenizer tokenizer = ChooseTokenizer(context);
  const auto batches = [&](const std::vector<LabelledText>& rows) {
    std::vector<std::string> texts(rows.size());
    std::ranges::transform(rows, texts.begin(), &LabelledText::text);
    std::vector<Sample> samples;
    for (Tokens& text : tokenizer.encode(texts)) {
      const std::int64_t label = data.classes.at(rows[samples.size()].label);
      Tokens& tokens = samples.emplace_back(std::move(text), label).first;
      tokens.resize(
          std::min(std::ssize(tokens), static_cast<std::ptrdiff_t>(context.params.Integer("length") - 2)));
    }
    return std::make_unique<SimilarLengths>(context, std::move(samples), tokenizer, config);
  };
  recipe.training = batches(data.training);
  recipe.validation = batches(data.validation);
  context.events.Environment("data", data.identity);
  context.events.Assumptions(data.assumptions);
  return std::ssize(data.classes);
}

std::unique_ptr<Workload> SetUpFinetuning(const Context& context) {
  const EncoderConfig config = ChooseEncoder(context, context.params.Integer("length") - 2);
  Recipe recipe{.weights = NewWeights(context), .has_dropout = true, .usual_data_set = "imdb"};
  const std::int64_t classes =
      (context.params.Is("data", "synthetic") ? UseSyntheticData : UseRealData)(context, config, recipe);
  recipe.score_batch = [model = MakeTextClassifier(Scope(recipe.weights), config, classes)](
                           const Batch& batch, Pass pass) {
    return ScoreLogits(model(batch.inputs, pass), batch.targets);
  };
  LoadWeights(context, recipe.weights, HeadNames());
  recipe.optimizer = AdamOptions{.weight_decay = 0.01};
  recipe.schedule = WarmUpAndLinearDecay;
  return MakeTrainer(context, std::move(recipe));
}

CatalogEntry BertFinetuneEntry() {
  return {{.name = "bert-finetune",
           .summary = "Trains a model of the BERT family to classify texts, with AdamW",
           .parameters = TrainingParameters(
               32, 3,
               {EncoderParameter(), TokenizerParameter(),
                PathParameter("data", "A folder with train and dev files of texts and labels", {"synthetic"}),
                IntegerParameter("length", "The most tokens of a text, with its two markers", 128, 3, 8192),
                LearningRateParameter("The peak learning rate", "5e-05")}),
           .metrics = TrainingMetrics("samples/s")},
          SetUpFinetuning};
}

const Registration kBertFinetune(BertFinetuneEntry);

}  // namespace
}  // namespace regatta::runner
