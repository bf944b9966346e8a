#include "runner/training/trainer.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>
#include <utility>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Sums on the device, so that a step never waits for a number.
class Tally {
 public:
  void Add(const Assessment& assessment, std::int64_t samples) {
    Accumulate(loss_, assessment.loss.detach() * samples);
    if (assessment.correct.defined()) Accumulate(correct_, assessment.correct);
    samples_ += samples;
  }

  // Throws if the loss is not finite.
  Scores Means(const std::string& prefix) const {
    if (samples_ == 0) return {};
    const auto mean = [&](const at::Tensor& sum) {
      return sum.item<double>() / static_cast<double>(samples_);
    };
    Scores scores = {{prefix + "loss", mean(loss_)}};
    if (!std::isfinite(mean(loss_))) throw Failure(kDiverged, prefix, "loss is not finite; try a lower lr");
    if (correct_.defined()) scores[prefix + "accuracy"] = mean(correct_);
    return scores;
  }

 private:
  static void Accumulate(at::Tensor& sum, const at::Tensor& value) {
    sum = sum.defined() ? sum + value : value;
  }

  at::Tensor loss_;
  at::Tensor correct_;
  std::int64_t samples_ = 0;
};

class Trainer final : public Workload, private Training {
 public:
  Trainer(const Context& context, Recipe recipe)
      : recipe_(std::move(recipe)),
        parameters_(recipe_.weights.Parameters()),
        epochs_(context.params.Integer("epochs")),
        learning_rate_(context.params.Number("lr")),
        optimizer_(recipe_.make_optimizer(parameters_)) {
    for (const Weights::Named& each : recipe_.weights.all()) {
      initial_state_.push_back(
          each.tensor.detach().to(at::device(at::kCPU), /*non_blocking=*/false, /*copy=*/true));
    }
    context.events.Metric("parameters", recipe_.weights.CountParameters(), "count");
  }

  double Step() override {
    const Batch batch = recipe_.training->Next();
    for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
    const Assessment assessment = recipe_.assess(batch, Mode::kTrain);
    assessment.loss.backward();
    optimizer_->Step(learning_rate_);
    tally_.Add(assessment, batch.size());
    return static_cast<double>(batch.size());
  }

  void Check() override {
    tally_.Means("");
    bool moved = false;
    for (std::size_t i = 0; const auto& [name, tensor] : recipe_.weights.all()) {
      const at::Tensor now = tensor.detach().cpu();
      if (!now.isfinite().all().item<bool>())
        throw Failure(kDiverged, name, " is not finite; try a lower lr");
      moved |= !now.equal(initial_state_[i++]) && tensor.requires_grad();
    }
    if (!moved) throw Failure(kWrongOutput, "training left every weight as it was");
  }

  Training* training() override { return recipe_.validation ? this : nullptr; }

 private:
  std::int64_t epochs() const override { return epochs_; }
  std::int64_t steps_per_epoch() const override { return recipe_.training->per_pass(); }

  void Restart() override {
    const at::NoGradGuard no_grad;
    for (std::size_t i = 0; const Weights::Named& each : recipe_.weights.all())
      each.tensor.copy_(initial_state_[i++]);
    optimizer_ = recipe_.make_optimizer(parameters_);
    recipe_.training->Rewind();
    tally_ = {};
  }

  Scores FinishEpoch() override {
    Scores scores = std::exchange(tally_, {}).Means("");
    const at::NoGradGuard no_grad;
    Tally validation;
    for (std::int64_t i = 0; i < recipe_.validation->per_pass(); ++i) {
      const Batch batch = recipe_.validation->Next();
      validation.Add(recipe_.assess(batch, Mode::kEvaluate), batch.size());
    }
    scores.merge(validation.Means("val_"));
    return scores;
  }

  Recipe recipe_;
  std::vector<at::Tensor> parameters_;
  std::int64_t epochs_;
  double learning_rate_;
  std::vector<at::Tensor> initial_state_;  // On the CPU.
  std::unique_ptr<Optimizer> optimizer_;
  Tally tally_;
};

}  // namespace

Assessment AssessLogits(const at::Tensor& logits, const at::Tensor& labels) {
  return {.loss = at::cross_entropy_loss(logits, labels), .correct = logits.argmax(1).eq(labels).sum()};
}

std::unique_ptr<Workload> MakeTrainer(const Context& context, Recipe recipe) {
  return std::make_unique<Trainer>(context, std::move(recipe));
}

std::vector<MetricInfo> TrainingMetrics(const std::string& unit) {
  return {{"throughput", unit, "Training rate, without validation"},
          {"parameters", "count", "Trainable weights"},
          {"epoch_time", "s", "Mean training time of an epoch, without validation", false, "data"},
          {"loss", "", "Mean over the last epoch's steps", true, "data"},
          {"accuracy", "fraction", "Over the last epoch's steps", true, "data"},
          {"val_loss", "", "On the validation data, after the last epoch", true, "data"},
          {"val_accuracy", "fraction", "On the validation data, after the last epoch", true, "data"},
          {"time_to_target", "s", "Training time until --until was met, without set-up and validation", false,
           "data"},
          {"epochs_to_target", "count", "Epochs until --until was met", false, "data"}};
}

}  // namespace regatta::runner
