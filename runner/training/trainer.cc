#include "runner/training/trainer.h"

#include <torch/utils.h>

#include <cmath>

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
      : recipe_(std::move(recipe)), epochs_(context.params.Integer("epochs")) {
    for (const at::Tensor& tensor : State()) initial_state_.push_back(tensor.detach().clone());
    recipe_.model->to(context.device.torch());
    optimizer_ = recipe_.make_optimizer();
    double parameters = 0;
    for (const at::Tensor& tensor : recipe_.model->parameters())
      parameters += static_cast<double>(tensor.numel());
    context.events.Metric("parameters", parameters, "count");
  }

  double Step() override {
    const Batch batch = recipe_.training->Next();
    optimizer_->zero_grad();
    const Assessment assessment = recipe_.assess(batch);
    assessment.loss.backward();
    optimizer_->step();
    tally_.Add(assessment, batch.size());
    return static_cast<double>(batch.size());
  }

  void Check() override {
    tally_.Means("");
    const std::vector<at::Tensor> parameters = recipe_.model->parameters();
    bool moved = false;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const at::Tensor weights = parameters[i].detach().cpu();
      if (!weights.isfinite().all().item<bool>())
        throw Failure(kDiverged, "a weight is not finite; try a lower lr");
      moved = moved || !weights.equal(initial_state_[i]);
    }
    if (!moved) throw Failure(kWrongOutput, "training left every weight as it was");
  }

  Training* training() override { return recipe_.validation ? this : nullptr; }

 private:
  std::int64_t epochs() const override { return epochs_; }
  std::int64_t steps_per_epoch() const override { return recipe_.training->per_pass(); }

  void Restart() override {
    const torch::NoGradGuard no_grad;
    const std::vector<at::Tensor> state = State();
    for (std::size_t i = 0; i < state.size(); ++i) state[i].copy_(initial_state_[i]);
    optimizer_ = recipe_.make_optimizer();
    recipe_.training->Rewind();
    tally_ = {};
  }

  Scores FinishEpoch() override {
    Scores scores = std::exchange(tally_, {}).Means("");
    const torch::NoGradGuard no_grad;
    recipe_.model->eval();
    Tally validation;
    for (std::int64_t i = 0; i < recipe_.validation->per_pass(); ++i) {
      const Batch batch = recipe_.validation->Next();
      validation.Add(recipe_.assess(batch), batch.size());
    }
    recipe_.model->train();
    scores.merge(validation.Means("val_"));
    return scores;
  }

  // The parameters, then the buffers.
  std::vector<at::Tensor> State() const {
    std::vector<at::Tensor> state = recipe_.model->parameters();
    for (const at::Tensor& buffer : recipe_.model->buffers()) state.push_back(buffer);
    return state;
  }

  Recipe recipe_;
  std::int64_t epochs_;
  std::vector<at::Tensor> initial_state_;  // On the CPU.
  std::unique_ptr<torch::optim::Optimizer> optimizer_;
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
