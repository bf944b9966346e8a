#include "runner/loops/trainer.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runner/backends/capture.h"
#include "runner/backends/mode.h"
#include "runner/harness/failure.h"
#include "runner/loops/gradients.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {
namespace {

const std::map<std::string, double>& DataSetSizes() {
  static const std::map<std::string, double> kSizes = {
      {"coco", 118'287}, {"imagenet", 1'281'167}, {"imdb", 25'000}, {"mnist", 60'000}, {"sst2", 67'349}};
  return kSizes;
}

std::optional<Projection> ChooseProjection(const Params& params, const Recipe& recipe) {
  const auto of_size = [](std::int64_t samples) {
    return Projection{Text(samples, " samples"), static_cast<double>(samples)};
  };
  if (!params.Has("epoch_size") && !params.Is("data", "synthetic"))
    return of_size(recipe.training->samples());
  const std::string& name = params.Has("epoch_size") ? params.Word("epoch_size") : recipe.usual_data_set;
  if (name.empty()) return std::nullopt;
  return DataSetSizes().contains(name) ? Projection{name, DataSetSizes().at(name)}
                                       : of_size(params.Integer("epoch_size"));
}

class Trainer final : public Workload, private Training {
 public:
  Trainer(const Context& context, Recipe recipe)
      : context_(context),
        recipe_(std::move(recipe)),
        parameters_(recipe_.weights.Parameters()),
        epochs_(context.params.Integer("epochs")),
        learning_rate_(context.params.Number("lr")),
        gradients_(context, parameters_),
        synthetic_(context.params.Is("data", "synthetic")),
        projection_(ChooseProjection(context.params, recipe_)),
        optimizer_(MakeOptimizer(parameters_, recipe_.optimizer, context.strategy)),
        pass_(TrainingPass(context)) {
    if (synthetic_ && epochs_ == 0)
      throw Failure(kBadInput, "epochs=0 only evaluates, so it needs real data");
    if (!recipe_.validation && epochs_ == 0)
      throw Failure(kBadInput, "epochs=0 only evaluates, and there is no validation data");
    if (context.params.Integer("batch") < context.group.size())
      throw Failure(kBadInput, "batch is over all devices, so ", context.group.size(),
                    " of them need at least as many samples");
    if (context.group.size() > 1) StartRanksAlike();
    Capture();
    for (const Weights::Named& each : recipe_.weights.all()) {
      initial_state_.push_back(
          each.tensor.detach().to(at::device(at::kCPU), /*non_blocking=*/false, /*copy=*/true));
    }
    context.events.Metric("parameters", recipe_.weights.CountParameters(), "count");
  }

  Work Step() override {
    const Batch batch = recipe_.training->Next();
    const BatchScore score = Learn(batch, learning_rate_ * recipe_.schedule(Progress()));
    ++steps_;
    accumulator_.Add(score, batch);
    // The backward pass has two products for each of the forward pass's.
    const double flop =
        recipe_.flop_per_sample.value_or(3 * ForwardFlop() / static_cast<double>(batch.size()));
    const auto samples = static_cast<double>(batch.whole());
    return {.amount = samples * recipe_.work_per_sample,
            .flop = samples * flop,
            .samples = batch.whole(),
            .waited = batch.waited};
  }

  void Check() override {
    accumulator_.Means("", context_.group);
    bool moved = false;
    double checksum = 0;
    for (std::size_t i = 0; const auto& [name, tensor] : recipe_.weights.all()) {
      const at::Tensor now = tensor.detach().cpu();
      if (!now.isfinite().all().item<bool>())
        throw Failure(kDiverged, name, " is not finite; try a lower lr");
      moved |= !now.equal(initial_state_[i++]) && tensor.requires_grad();
      if (tensor.requires_grad()) checksum += now.abs().sum(at::kDouble).item<double>();
    }
    if (!moved) throw Failure(kWrongOutput, "training left every weight as it was");
    if (const auto ends = context_.group.Max({checksum, -checksum}); ends[0] + ends[1] > 1e-9 * checksum)
      throw Failure(kWrongOutput, "the ranks ended with different weights");
    if (!context_.save.empty() && context_.group.rank() == 0) SaveSafetensors(context_.save, recipe_.weights);
  }

  // In an untrained network, a different order of summing changes single gradients greatly, so only their
  // norms are compared.
  std::vector<Output> FirstStepOutputs() override {
    constexpr double kLearningRate = 1e-3;  // A schedule's first rate is too small to show beyond rounding.
    if (recipe_.has_dropout) {
      pass_.drops = false;
      Capture();
      recipe_.training->Rewind();
      Step();  // So that the next is a replay.
    }
    Restart();
    const auto loss = Learn(recipe_.training->Next(), kLearningRate).loss.item<double>();
    std::vector<double> parameter_changes;
    std::vector<double> buffer_changes;
    for (std::size_t i = 0; const auto& [name, tensor] : recipe_.weights.all()) {
      (tensor.requires_grad() ? parameter_changes : buffer_changes)
          .push_back((tensor.detach().cpu() - initial_state_[i++]).norm().item<double>());
    }
    const bool exact = context_.params.Is("dtype", "fp32");
    return {{"loss", {loss}, exact ? 1e-3 : 0.1},
            {"update of the weights", parameter_changes, exact ? 0.05 : 0.3},
            {"update of the norms' statistics", buffer_changes, exact ? 0.01 : 0.1}};
  }

  bool Isolate() override {
    gradients_.Isolate();
    return true;
  }

  Training* training() override { return synthetic_ ? nullptr : this; }
  std::optional<Projection> projection() const override {
    if (!projection_) return std::nullopt;
    return Projection{projection_->name, projection_->samples * recipe_.work_per_sample};
  }

 private:
  BatchScore Learn(const Batch& batch, double learning_rate) {
    optimizer_->SetLearningRate(learning_rate);
    if (!graph_) return Update(batch);
    Tensors inputs = batch.inputs;
    inputs.push_back(batch.targets);
    const Tensors outputs = graph_(inputs);
    return {.loss = outputs[0], .correct = outputs[1]};
  }

  // Forward, backward and through the optimiser.
  BatchScore Update(const Batch& batch) {
    BatchScore score;
    gradients_.Compute(
        [&] {
          ForwardFlop() = 0;
          score = recipe_.score_batch(batch, pass_);
          return score.loss;
        },
        recipe_.gradient_gain * batch.weight());
    optimizer_->Step();
    return score;
  }

  void Capture() {
    if (!context_.strategy.captures()) return;
    Tensors state = optimizer_->State();
    for (const Weights::Named& each : recipe_.weights.all()) state.push_back(each.tensor);
    graph_ = CaptureTraining(context_, std::move(state), [this](Tensors inputs) {
      Batch batch{.targets = inputs.back()};
      inputs.pop_back();
      batch.inputs = std::move(inputs);
      const BatchScore score = Update(batch);
      for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
      return Tensors{score.loss.detach(), score.correct};
    });
  }

  std::int64_t epochs() const override { return epochs_; }
  std::int64_t steps_per_epoch() const override { return recipe_.training->per_pass(); }

  void Restart() override {
    const at::NoGradGuard no_grad;
    for (std::size_t i = 0; const Weights::Named& each : recipe_.weights.all())
      each.tensor.copy_(initial_state_[i++]);
    optimizer_->Reset();
    recipe_.training->Rewind();
    SeedDropout();
    accumulator_ = {};
    steps_ = 0;
  }

  Scores FinishEpoch() override {
    Scores scores = std::exchange(accumulator_, {}).Means("", context_.group);
    const at::NoGradGuard no_grad;
    // Each rank's batch normalisation has seen only its own samples.
    for (const auto& [name, tensor] : recipe_.weights.all()) {
      if (!tensor.requires_grad() && context_.group.size() > 1)
        context_.group.StartSum(tensor.div_(context_.group.size()))();
    }
    ScoreAccumulator validation;
    for (std::int64_t i = 0; recipe_.validation && i < recipe_.validation->per_pass(); ++i) {
      const Batch batch = recipe_.validation->Next();
      const Autocast autocast = gradients_.Precision();
      validation.Add(recipe_.score_batch(batch, Pass()), batch);
      context_.device.EndStep();
    }
    scores.merge(validation.Means("val_", context_.group));
    return scores;
  }

  // All take rank 0's weights, whatever else they have drawn from the seed, and then each has its own
  // dropout.
  void StartRanksAlike() const {
    const at::NoGradGuard no_grad;
    for (const auto& [name, tensor] : recipe_.weights.all())
      context_.group.StartSum(context_.group.rank() == 0 ? tensor : tensor.zero_())();
    SeedDropout();
  }

  void SeedDropout() const { at::manual_seed(context_.params.Integer("seed") + context_.group.rank()); }

  // The share of training that is done at the middle of the coming step. Synthetic data has no end, so it is
  // treated as the first half of a long run.
  double Progress() const {
    constexpr double kNotionalSteps = 10'000;
    const double step = static_cast<double>(steps_) + 0.5;
    return synthetic_ ? std::min(step / kNotionalSteps, 0.5)
                      : std::min(step / static_cast<double>(epochs_ * steps_per_epoch()), 1.0);
  }

  const Context& context_;
  Recipe recipe_;
  std::vector<at::Tensor> parameters_;
  std::int64_t epochs_;
  double learning_rate_;
  Gradients gradients_;
  bool synthetic_;
  std::optional<Projection> projection_;
  std::vector<at::Tensor> initial_state_;  // On the CPU.
  std::unique_ptr<Optimizer> optimizer_;
  Pass pass_;
  Computation graph_;  // Of Update. Null unless the step is captured.
  ScoreAccumulator accumulator_;
  std::int64_t steps_ = 0;
};

}  // namespace

BatchScore ScoreLogits(const at::Tensor& logits, const at::Tensor& labels) {
  return {.loss = at::cross_entropy_loss(logits, labels), .correct = logits.argmax(1).eq(labels).sum()};
}

std::unique_ptr<Workload> MakeTrainer(const Context& context, Recipe recipe) {
  return std::make_unique<Trainer>(context, std::move(recipe));
}

std::vector<Parameter> TrainingParameters(std::int64_t default_batch, std::int64_t default_epochs,
                                          std::vector<Parameter> own) {
  own.push_back(
      IntegerParameter("epochs", "Passes over real data; 0 only evaluates", default_epochs, 0, 1000));
  own.push_back(IntegerParameter(
      "epoch_size", "What to project epoch_time for, if no whole epoch is measured", {}, 1, 1e12));
  for (const auto& data_set : DataSetSizes()) own.back().choices.push_back(data_set.first);
  for (const Parameter& parameter : RankParameters()) own.push_back(parameter);
  return ModelParameters(default_batch, std::move(own));
}

double WarmUpFactor(double progress, double warmup) { return std::min(progress / warmup, 1.0); }

double WarmUpAndLinearDecay(double progress) {
  return std::min(WarmUpFactor(progress, 0.1), (1 - progress) / 0.9);
}

std::vector<MetricInfo> TrainingMetrics(const std::string& unit, bool has_accuracy) {
  std::vector<MetricInfo> metrics = {
      {"throughput", unit, "Training rate, without validation"},
      {"parameters", "count", "Trainable weights"},
      {"epoch_time", "s", "Mean training time of an epoch, without validation; measured or projected"},
      {"gemm_share", "fraction", "flops over the device's best stored gemm rate at that precision"},
      {"flops", "GFLOP/s", "Products and convolutions, with the backward pass as twice the forward"},
      {"data_wait_time", "s", "The part of the measured time that went on waiting for files"},
      {"scaling_efficiency", "fraction", "Speed-up over one device in the same job, for each device"},
      {"slowest_rank", "rank", "Of several devices, the one whose step takes longest by itself"},
      {"loss", "", "Mean over the last epoch's steps", true, "data"},
      {"accuracy", "fraction", "Over the last epoch's steps", true, "data"},
      {"val_loss", "", "On the validation data, after the last epoch", true, "data"},
      {"val_accuracy", "fraction", "On the validation data, after the last epoch", true, "data"},
      {"time_to_target", "s", "Training time until --until was met, without set-up and validation", false,
       "data"},
      {"epochs_to_target", "count", "Epochs until --until was met", false, "data"}};
  if (!has_accuracy)
    std::erase_if(metrics, [](const MetricInfo& metric) { return metric.name.ends_with("accuracy"); });
  return metrics;
}

}  // namespace regatta::runner
