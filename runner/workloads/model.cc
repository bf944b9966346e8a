#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>

#include "runner/backends/precision.h"
#include "runner/catalog/catalog.h"
#include "runner/data/input_spec.h"
#include "runner/fetch/download.h"
#include "runner/harness/failure.h"
#include "runner/nn/model_file.h"
#include "runner/nn/weights.h"

namespace regatta::runner {
namespace {

Tensors CopyTo(Tensors tensors, c10::Device device) {
  for (at::Tensor& tensor : tensors) tensor = tensor.clone().to(device);
  return tensors;
}

class UsersModel final : public Workload {
 public:
  explicit UsersModel(const Context& context)
      : context_(context),
        type_(ApplyPrecision(context)),
        originals_(RandomInputs(context.params.Word("input"))),
        inputs_(CopyTo(originals_, context.device.torch())),
        model_(context.params.Word("file"), context.device.torch()) {
    if (model_.compiled && type_ != at::kFloat)
      throw Failure(kUnsupported, "an AOTInductor package keeps the precision that it was compiled with");
    context.events.Environment("format", model_.compiled ? "AOTInductor" : "TorchScript");
    context.events.Environment("weights", "sha256 " + Sha256(context.params.Word("file")).substr(0, 16));
    // TorchScript watches its first calls and then optimises, which must not fall among the measured steps.
    for (int call = 0; call < (model_.compiled ? 1 : 3); ++call) Predict(inputs_);
  }

  Work Step() override {
    outputs_ = Predict(inputs_);
    return {.amount = static_cast<double>(inputs_[0].size(0)), .samples = inputs_[0].size(0)};
  }

  void Check() override {
    if (outputs_.empty()) throw Failure(kWrongOutput, "the model returns no tensor");
    if (!std::ranges::all_of(outputs_,
                             [](const at::Tensor& each) { return each.isfinite().all().item<bool>(); }))
      throw Failure(kWrongOutput, "the model's output is not finite");
    if (context_.params.Is("check", "cpu") || context_.params.Has("reference")) CheckAgainstCpu();
  }

 private:
  Tensors Predict(const Tensors& inputs) const {
    const at::NoGradGuard no_grad;
    const Autocast autocast(context_.device.torch().type(), type_);
    return model_.run(inputs);
  }

  void CheckAgainstCpu() const {
    const Params& params = context_.params;
    if (model_.compiled && !params.Has("reference"))
      throw Failure(
          kBadInput,
          "an AOTInductor package runs on one kind of device; name its TorchScript as reference=FILE");
    const Tensors found = Predict(CopyTo(originals_, context_.device.torch()));
    const at::NoGradGuard no_grad;
    const Tensors expected = ModelFile(params.Word(params.Has("reference") ? "reference" : "file"), at::kCPU)
                                 .run(CopyTo(originals_, at::kCPU));
    if (!std::ranges::equal(found, expected,
                            [](const at::Tensor& a, const at::Tensor& b) { return a.sizes() == b.sizes(); }))
      throw Failure(kWrongOutput, "the output does not have the shapes of the CPU's");
    double worst = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const at::Tensor right = expected[i].to(at::kDouble);
      const auto distance = (found[i].cpu().to(at::kDouble) - right).norm().item<double>();
      const double error = distance == 0 ? 0 : distance / right.norm().item<double>();
      const bool exact =
          params.Is("dtype", "fp32") && at::elementSize(found[i].scalar_type()) >= sizeof(float);
      const double tolerance = params.Has("tolerance") ? params.Number("tolerance") : Tolerance(exact);
      if (std::isnan(error) || error > tolerance)
        throw Failure(kWrongOutput, "output ", i, " is ", error,
                      " of its size away from the CPU's, and the tolerance is ", tolerance);
      worst = std::max(worst, error);
    }
    context_.events.Metric("output_error", worst, "fraction");
  }

  static double Tolerance(bool in_fp32) { return in_fp32 ? 1e-3 : 0.05; }

  const Context& context_;
  c10::ScalarType type_;
  Tensors originals_;  // A model may write to its inputs.
  Tensors inputs_;
  ModelFile model_;
  Tensors outputs_;
};

std::unique_ptr<Workload> SetUpUsersModel(const Context& context) {
  if (!context.params.Has("file") || !context.params.Has("input"))
    throw Failure(kBadInput, "name the model and its input, as in file=ranker.pt input=f32:64x512");
  if (context.device.defers()) throw Failure(kUnsupported, "a saved model runs on cpu, cuda or mps");
  return std::make_unique<UsersModel>(context);
}

CatalogEntry ModelEntry() {
  return {
      {.name = "model",
       .summary = "Times your own TorchScript or AOTInductor file on random inputs",
       .parameters = {PathParameter("file", "The model"),
                      {.name = "input",
                       .description = "Types and shapes, as in f32:64x512 or i64:8x128:30522+bool:8x128"},
                      ChoiceParameter("dtype", "Precision; fp16 and bf16 are mixed with the model's own",
                                      {"fp32", "tf32", "fp16", "bf16"}),
                      ChoiceParameter("check", "That the output is finite, or also that it is the CPU's",
                                      {"finite", "cpu"}),
                      PathParameter("reference", "The model that gives the CPU's output (default: file)"),
                      {.name = "tolerance",
                       .type = Parameter::Type::kNumber,
                       .description = "How far from that it may be (default: 0.001 in fp32, or else 0.05)",
                       .minimum = 0}},
       .metrics = {{"throughput", "samples/s", "By the first axis of the first input"},
                   {"output_error", "fraction", "The distance from the CPU's output, over its size"}}},
      SetUpUsersModel};
}

const Registration kModel(ModelEntry);

}  // namespace
}  // namespace regatta::runner
