#include "runner/loops/inference.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "runner/backends/capture.h"
#include "runner/backends/mode.h"
#include "runner/backends/precision.h"
#include "runner/harness/failure.h"
#include "runner/nn/layers.h"

namespace regatta::runner {
namespace {

class Predictor final : public Workload, public Batching {
 public:
  Predictor(const Context& context, Inference inference)
      : inference_(std::move(inference)),
        device_(context.device.torch().type()),
        type_(ApplyPrecision(context)),
        tolerance_(context.params.Is("dtype", "fp32") ? 1e-3 : 0.2) {
    context.events.Metric("parameters", inference_.weights.CountParameters(), "count");
    forward_ = CaptureInference(context, inference_.weights,
                                [this, pass = InferencePass(context)](const Tensors& inputs) {
                                  const Autocast autocast(device_, type_);
                                  ForwardFlop() = 0;
                                  return Tensors{inference_.predict(inputs, pass)};
                                });
  }

  Work Step() override {
    batch_ = inference_.batches->Next();
    const at::NoGradGuard no_grad;
    output_ = forward_(batch_.inputs)[0];
    return {.amount = batch_.work.value_or(batch_.size()),
            .flop = ForwardFlop(),
            .samples = batch_.size(),
            .waited = batch_.waited};
  }

  void Check() override {
    if (!output_.isfinite().all().item<bool>())
      throw Failure(kWrongOutput, "the model's output is not finite");
    const at::NoGradGuard no_grad;
    const at::Tensor expected = inference_.predict(FirstSamples(1), Pass());
    const auto error = ((output_.slice(0, 0, 1) - expected).norm() / expected.norm()).item<double>();
    if (std::isnan(error) || error > tolerance_) {
      throw Failure(kWrongOutput, "a sample's output is ", error,
                    " of its size away from the same in fp32, alone");
    }
  }

  std::vector<Output> FirstStepOutputs() override {
    constexpr std::int64_t kMostValues = 4096;
    inference_.batches->Rewind();
    Step();
    const at::Tensor all = output_.cpu().flatten();
    const at::Tensor some =
        all.slice(0, 0, all.numel(), (all.numel() / kMostValues) + 1).to(at::kDouble).contiguous();
    const auto* values = some.const_data_ptr<double>();
    return {{"output", {values, values + some.numel()}, tolerance_}};
  }

  std::string unit() const override { return inference_.unit; }

  Batching* batching() override { return this; }

  // Requests are the samples of the first batch, which is already on the device.
  std::vector<std::int64_t> PrepareBatches() override {
    inference_.batches->Rewind();
    batch_ = inference_.batches->Next();
    return UsualBatchSizes(batch_.size());
  }

  Work Serve(std::int64_t samples) override {
    const at::NoGradGuard no_grad;
    output_ = forward_(FirstSamples(samples))[0];
    const double share = static_cast<double>(samples) / static_cast<double>(batch_.size());
    return {.amount = share * batch_.work.value_or(batch_.size()), .samples = samples};
  }

 private:
  Tensors FirstSamples(std::int64_t count) const {
    Tensors first;
    for (const at::Tensor& input : batch_.inputs) first.push_back(input.slice(0, 0, count));
    return first;
  }

  Inference inference_;
  c10::DeviceType device_;
  c10::ScalarType type_;
  double tolerance_;
  Computation forward_;
  Batch batch_;
  at::Tensor output_;
};

}  // namespace

std::unique_ptr<Workload> MakeInference(const Context& context, Inference inference) {
  return std::make_unique<Predictor>(context, std::move(inference));
}

std::vector<MetricInfo> InferenceMetrics(const std::string& unit, const std::string& description) {
  return {{"throughput", unit, description},
          {"parameters", "count", "The model's weights"},
          {"gemm_share", "fraction", "flops over the device's best stored gemm rate at that precision"},
          {"flops", "GFLOP/s", "Products and convolutions"},
          {"flop_per_item", "GFLOP", "The same, for each item of the throughput"}};
}

}  // namespace regatta::runner
