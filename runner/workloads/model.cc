#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "runner/backends/precision.h"
#include "runner/catalog/catalog.h"
#include "runner/data/input_spec.h"
#include "runner/harness/failure.h"
#include "runner/nn/checkpoint.h"
#include "runner/nn/model_file.h"
#include "runner/nn/weights.h"

namespace regatta::runner {
namespace {

Tensors CopyTo(Tensors tensors, c10::Device device) {
  for (at::Tensor& tensor : tensors) tensor = tensor.clone().to(device);
  return tensors;
}

bool IsExported(const Params& params, const char* name) {
  return params.Has(name) && FormatOfModel(params.Word(name)) == ModelFormat::kExport;
}

bool ModelNeedsPython(const Params& params) {
  return params.Has("hub") || IsExported(params, "file") || IsExported(params, "reference");
}

// Fetches only the configuration and the weights, so that transformers never sees a repository's code.
std::filesystem::path FetchPretrained(const Context& context) {
  const ModelFiles files(context.params.Word("hub"), context.cache, context.events);
  const std::filesystem::path config = files.Require("config.json");
  context.events.Environment("weights", Text(files.name(), " (", ChecksumOf(FindShards(files)), ")"));
  return config.parent_path();
}

class UsersModel final : public Workload, public Batching {
 public:
  explicit UsersModel(const Context& context) : context_(context), type_(ApplyPrecision(context)) {
    const Params& params = context.params;
    path_ = params.Has("hub") ? FetchPretrained(context) : std::filesystem::path(params.Word("file"));
    if (params.Has("input")) originals_ = RandomInputs(params.Word("input"));
    model_ = Load(path_, params.Has("hub"), context.device.torch(), type_, context.events);
    if (params.Has("file")) context.events.Environment("weights", ChecksumOf({path_}));
    context.events.Environment("format", model_.format);
    ChooseInputs();
    inputs_ = InputsFor(model_, context.device.torch());
    // TorchScript watches its first calls and then optimises, which must not fall among the measured steps.
    for (int call = 0; call < (model_.format == "TorchScript" ? 3 : 1); ++call) Predict(inputs_);
  }

  Work Step() override {
    outputs_ = Predict(inputs_);
    return {.amount = static_cast<double>(Samples()), .samples = Samples()};
  }

  Batching* batching() override { return this; }

  std::vector<std::int64_t> PrepareBatches() override {
    const std::vector<std::int64_t> usual = UsualBatchSizes(Samples());
    std::vector<std::int64_t> sizes;
    std::ranges::copy_if(usual, std::back_inserter(sizes),
                         [&](std::int64_t size) { return TakesBatchOf(size); });
    if (sizes.front() > 1)
      context_.events.Assumptions(
          {Text("The model takes no batch below ", sizes.front(), ", so smaller ones were padded.")});
    return sizes;
  }

  Work Serve(std::int64_t samples) override {
    Tensors inputs = inputs_;
    for (at::Tensor& input : inputs) {
      if (input.dim() > 0 && input.size(0) == Samples()) input = input.slice(0, 0, samples);
    }
    outputs_ = Predict(inputs);
    return {.amount = static_cast<double>(samples), .samples = samples};
  }

  void Check() override {
    if (outputs_.empty()) throw Failure(kWrongOutput, "the model returns no tensor");
    if (!std::ranges::all_of(outputs_,
                             [](const at::Tensor& each) { return each.isfinite().all().item<bool>(); }))
      throw Failure(kWrongOutput, "the model's output is not finite");
    if (context_.params.Is("check", "cpu") || context_.params.Has("reference")) CheckAgainstCpu();
  }

 private:
  std::int64_t Samples() const { return inputs_[0].dim() > 0 ? inputs_[0].size(0) : 1; }

  bool TakesBatchOf(std::int64_t size) {
    if (size == Samples()) return true;
    // Such a package does not check its inputs' shapes, and would read past their ends.
    if (model_.format == "AOTInductor") return false;
    try {
      Serve(size);
    } catch (const std::exception&) {
      return false;
    }
    return !outputs_.empty() && outputs_[0].dim() > 0 && outputs_[0].size(0) == size;
  }

  LoadedModel Load(const std::filesystem::path& path, bool pretrained, c10::Device device,
                   c10::ScalarType type, Events& events) const {
    const auto size = [&](const char* name) {
      return context_.params.Has(name) ? context_.params.Integer(name) : 0;
    };
    const ModelOptions options{
        .device = device, .type = type, .batch = size("batch"), .length = size("length")};
    return pretrained ? LoadInPython(path, pretrained, options) : LoadModelFile(path, options, events);
  }

  void ChooseInputs() {
    const Tensors& examples = model_.example_inputs;
    if (originals_.empty() && examples.empty())
      throw Failure(kBadInput, "this ", model_.format,
                    " file does not tell its inputs; give them, as in input=f32:64x512");
    if (originals_.empty()) originals_ = examples;
    if (!examples.empty() && originals_.size() != examples.size()) {
      throw Failure(kBadInput, "the model takes ", examples.size(),
                    " inputs, such as input=", DescribeInputs(examples), ", and not ", originals_.size());
    }
    context_.events.Environment("input", DescribeInputs(originals_));
    if (!context_.params.Has("input"))
      context_.events.Assumptions(
          {Text("The input was ", DescribeInputs(originals_), ". Set batch, length or input for another.")});
  }

  Tensors InputsFor(const LoadedModel& model, c10::Device device) const {
    return CopyTo(originals_, model.takes_host_inputs ? at::kCPU : device);
  }

  Tensors Predict(const Tensors& inputs) const {
    const at::NoGradGuard no_grad;
    const Autocast autocast(context_.device.torch().type(), model_.takes_autocast ? type_ : at::kFloat);
    return model_.run(inputs);
  }

  void CheckAgainstCpu() const {
    const Params& params = context_.params;
    const bool has_reference = params.Has("reference");
    if (model_.format == "AOTInductor" && !has_reference)
      throw Failure(
          kBadInput,
          "an AOTInductor package runs on one kind of device; name its TorchScript as reference=FILE");
    const Tensors found = Predict(InputsFor(model_, context_.device.torch()));
    const at::NoGradGuard no_grad;
    std::ostringstream nowhere;
    Events discarded(nowhere);
    const Tensors expected = Load(has_reference ? params.Word("reference") : path_.string(),
                                  params.Has("hub") && !has_reference, at::kCPU, at::kFloat, discarded)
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
  std::filesystem::path path_;
  Tensors originals_;  // A model may write to its inputs.
  Tensors inputs_;
  LoadedModel model_;
  Tensors outputs_;
};

std::unique_ptr<Workload> SetUpUsersModel(const Context& context) {
  const Params& params = context.params;
  if (params.Has("file") == params.Has("hub"))
    throw Failure(kBadInput, "name one model, as in file=ranker.onnx or hub=google/vit-base-patch16-224");
  if (params.Has("input") && (params.Has("batch") || params.Has("length")))
    throw Failure(kBadInput, "input gives whole shapes, so leave batch and length out");
  if (params.Has("length") && IsExported(params, "file"))
    throw Failure(kBadInput, "a torch.export file takes batch, or whole shapes in input, but no length");
  if (context.device.defers() && !ModelNeedsPython(params))
    throw Failure(kUnsupported, "this kind of saved model runs on cpu, cuda or mps");
  return std::make_unique<UsersModel>(context);
}

CatalogEntry ModelEntry() {
  return {
      .description =
          {.name = "model",
           .summary =
               "Times a transformers model, or your own ONNX, torch.export, TorchScript or AOTInductor file",
           .parameters = WithLoadParameters(
               {PathParameter("file", "A saved model"),
                PathParameter("hub",
                              "In place of file: a Hugging Face model, or a folder that transformers saved"),
                IntegerParameter("batch",
                                 "Samples in a step, if the model leaves that open (default: 1, or a "
                                 "torch.export file's example)",
                                 {}, 1, 65536),
                IntegerParameter(
                    "length",
                    "Tokens in a text, or the size of an ONNX file's other open axes (default: 128)", {}, 1,
                    1 << 24),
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
                 .minimum = 0}}),
           .metrics = {{"throughput", "samples/s", "By the first axis of the first input"},
                       {"output_error", "fraction", "The distance from the CPU's output, over its size"},
                       {"parameters", "count", "The weights of a model from hub"}}},
      .set_up = SetUpUsersModel,
      .needs_python = ModelNeedsPython};
}

const Registration kModel(ModelEntry);

}  // namespace
}  // namespace regatta::runner
