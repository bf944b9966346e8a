#pragma once

#include <functional>
#include <memory>

#include "runner/catalog/catalog.h"
#include "runner/data/batches.h"
#include "runner/loops/optimizer.h"
#include "runner/loops/score_accumulator.h"
#include "runner/nn/layers.h"

namespace regatta::runner {

BatchScore ScoreLogits(const at::Tensor& logits, const at::Tensor& labels);

// All that is particular to one training workload.
struct Recipe {
  Weights weights;
  std::function<BatchScore(const Batch&, Pass)> score_batch;
  OptimizerOptions optimizer;
  // The factor on `lr`, by the share of all steps that is done.
  std::function<double(double)> schedule = [](double) { return 1; };
  double gradient_gain = 1;  // The factor on the loss that is differentiated.
  bool has_dropout = false;
  double work_per_sample = 1;  // In the throughput's unit.
  std::optional<double>
      flop_per_sample;  // Forward and backward. Absent if its layers count into ForwardFlop.

  std::unique_ptr<Batches> training;
  std::unique_ptr<Batches> validation;  // May be null.
  // What to project `epoch_time` for with synthetic data, unless `epoch_size` says. Empty means nothing.
  std::string usual_data_set;
};

// A workload whose step is one batch forward, backward and through the optimiser. With `data=synthetic` there
// is nothing to learn, and it reports speed only.
std::unique_ptr<Workload> MakeTrainer(const Context& context, Recipe recipe);

// Those of a model, `epochs`, `epoch_size`, `devices` and `nodes`, and then the workload's own, which include
// `data` and `lr`.
std::vector<Parameter> TrainingParameters(std::int64_t default_batch, std::int64_t default_epochs,
                                          std::vector<Parameter> own);

// The metrics that it reports, beyond those of every workload.
std::vector<MetricInfo> TrainingMetrics(const std::string& unit, bool has_accuracy = true);

// Rises in a line from zero over the first `warmup` share of training.
double WarmUpFactor(double progress, double warmup);

// Warms up over the first tenth of training, and then falls in a line to zero.
double WarmUpAndLinearDecay(double progress);

}  // namespace regatta::runner
