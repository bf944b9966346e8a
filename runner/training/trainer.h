#pragma once

#include <functional>
#include <memory>

#include "runner/catalog.h"
#include "runner/data/batches.h"
#include "runner/nn/layers.h"
#include "runner/training/optimizer.h"

namespace regatta::runner {

// How a model did on one batch.
struct Assessment {
  at::Tensor loss;     // The mean over its samples.
  at::Tensor correct;  // How many it got right. Undefined for a model without an accuracy.
};

Assessment AssessLogits(const at::Tensor& logits, const at::Tensor& labels);

// All that is particular to one training workload.
struct Recipe {
  Weights weights;
  std::function<Assessment(const Batch&, Mode)> assess;
  std::function<std::unique_ptr<Optimizer>(std::vector<at::Tensor> parameters)> make_optimizer;
  std::unique_ptr<Batches> training;
  // Null for synthetic data, from which there is nothing to learn: the workload then reports speed only.
  std::unique_ptr<Batches> validation;
};

// A workload whose step is one batch forward, backward and through the optimiser. It reads `epochs` and `lr`.
std::unique_ptr<Workload> MakeTrainer(const Context& context, Recipe recipe);

// The metrics that it reports, beyond those of every workload.
std::vector<MetricInfo> TrainingMetrics(const std::string& unit);

}  // namespace regatta::runner
