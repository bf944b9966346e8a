#include "runner/loops/score_accumulator.h"

#include <ATen/ATen.h>

#include <cmath>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

void Accumulate(at::Tensor& sum, const at::Tensor& value) {
  // From zeros on the device, so that the first step's graph is like every other's.
  if (!sum.defined()) sum = at::zeros({}, value.scalar_type()).to(value.device());
  sum = sum + value;
}

}  // namespace

void ScoreAccumulator::Add(const BatchScore& score, const Batch& batch) {
  const std::int64_t counted = batch.weight() > 0 ? 1 : 0;
  Accumulate(loss_, score.loss.detach() * (batch.size() * counted));
  if (score.correct.defined()) Accumulate(correct_, score.correct * counted);
  samples_ += batch.whole();
}

Scores ScoreAccumulator::Means(const std::string& prefix, const Group& group) const {
  if (samples_ == 0) return {};
  const auto mean = [&](const at::Tensor& sum) {
    return group.Sum({sum.item<double>()})[0] / static_cast<double>(samples_);
  };
  const double loss = mean(loss_);
  if (!std::isfinite(loss)) throw Failure(kDiverged, prefix, "loss is not finite; try a lower lr");
  Scores scores = {{prefix + "loss", loss}};
  if (correct_.defined()) scores[prefix + "accuracy"] = mean(correct_);
  return scores;
}

}  // namespace regatta::runner
