#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runner/catalog/catalog.h"
#include "runner/data/batches.h"
#include "runner/nn/pass.h"
#include "runner/nn/weights.h"

namespace regatta::runner {

// All that is particular to one inference workload.
struct Inference {
  Weights weights;
  std::function<at::Tensor(const Tensors& inputs, Pass)>
      predict;  // The first axis of the result counts the samples.
  std::unique_ptr<Batches> batches;
  std::string unit;  // Empty for the one that the workload describes.
};

// A workload whose step is one batch forward. Its check is that the last batch's first sample comes out
// nearly the same when it is computed alone, in fp32 and in a plain pass.
std::unique_ptr<Workload> MakeInference(const Context& context, Inference inference);

std::vector<MetricInfo> InferenceMetrics(const std::string& unit, const std::string& description);

}  // namespace regatta::runner
