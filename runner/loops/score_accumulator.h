#pragma once

#include <string>

#include "runner/data/batches.h"
#include "runner/harness/workload.h"

namespace regatta::runner {

// How a model did on one batch.
struct BatchScore {
  at::Tensor loss;     // The mean over its samples.
  at::Tensor correct;  // How many it got right. Undefined for a model without an accuracy.
};

// Sums the batches' scores on the device, so that a step never waits to read a number back.
class ScoreAccumulator {
 public:
  void Add(const BatchScore& score, const Batch& batch);

  // Over all ranks. Throws if the loss is not finite.
  Scores Means(const std::string& prefix, const Group& group) const;

 private:
  at::Tensor loss_;
  at::Tensor correct_;
  std::int64_t samples_ = 0;  // Of all ranks.
};

}  // namespace regatta::runner
