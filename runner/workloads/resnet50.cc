#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/data/image_batches.h"
#include "runner/data/tensor_batches.h"
#include "runner/datasets/image_folder.h"
#include "runner/loops/inference.h"
#include "runner/loops/trainer.h"
#include "runner/models/resnet.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {
namespace {

// Absent for synthetic data.
std::optional<ImageData> OpenData(const Context& context) {
  std::optional<ImageData> data;
  if (!context.params.Is("data", "synthetic")) {
    data = OpenImageFolder(context.params.Word("data"), static_cast<int>(context.params.Integer("size")));
  }
  context.events.Environment("data", data ? data->identity : "synthetic");
  if (data) context.events.Assumptions(data->assumptions);
  return data;
}

std::unique_ptr<Batches> SyntheticBatches(const Context& context) {
  const Share share = context.group.ShareOf(context.params.Integer("batch"));
  const std::int64_t side = context.params.Integer("size");
  const c10::Device device = context.device.torch();
  return CycleOf(
      {{.inputs = {at::randn({share.count, 3, side, side}).contiguous(ImageLayout(context)).to(device)},
        .targets = at::randint(ResNet50::kClasses, {share.count}, at::kLong).to(device),
        .share = share}});
}

std::unique_ptr<Workload> SetUpTraining(const Context& context) {
  const std::optional<ImageData> data = OpenData(context);
  Recipe recipe{.weights = NewWeights(context), .usual_data_set = "imagenet"};
  // Fewer classes keep ImageNet's head, so that the work stays the same.
  const ResNet50 model(Scope(recipe.weights), std::max(ResNet50::kClasses, data ? data->classes : 0));
  LoadWeights(context, recipe.weights);
  recipe.score_batch = [model](const Batch& batch, Pass pass) {
    return ScoreLogits(model(batch.inputs[0], pass), batch.targets);
  };
  recipe.optimizer = SgdOptions{.momentum = 0.9, .weight_decay = 1e-4};
  recipe.schedule = [scale = context.params.Number("batch") / 256](double progress) {
    return scale * WarmUpFactor(progress, 5.0 / 90) * (1 + std::cos(std::numbers::pi * progress)) / 2;
  };
  recipe.training = data ? ImageBatches(context, data->training, Order::kShuffled, CollateClasses)
                         : SyntheticBatches(context);
  if (data) recipe.validation = ImageBatches(context, data->validation, Order::kAsListed, CollateClasses);
  return MakeTrainer(context, std::move(recipe));
}

std::unique_ptr<Workload> SetUpInference(const Context& context) {
  const std::optional<ImageData> data = OpenData(context);
  Inference inference{.weights = NewWeights(context)};
  inference.predict = [model = ResNet50(Scope(inference.weights))](const Tensors& inputs, Pass pass) {
    return model(inputs[0], pass);
  };
  LoadWeights(context, inference.weights);
  inference.batches =
      data ? ImageBatches(context, data->plain, Order::kAsListed, CollateClasses) : SyntheticBatches(context);
  return MakeInference(context, std::move(inference));
}

Parameter DataParameter() {
  return PathParameter("data", "A folder of JPEG and PNG files for each class, as in ImageNet",
                       {"synthetic"});
}

CatalogEntry TrainingEntry() {
  return {{.name = "resnet50-train",
           .summary = "Trains ResNet-50 v1.5 with SGD",
           .parameters = TrainingParameters(
               32, 90,
               {DataParameter(), SizeParameter(224), LoadersParameter(),
                LearningRateParameter("The peak learning rate, for each 256 images of a batch", "0.1")}),
           .metrics = TrainingMetrics("images/s")},
          SetUpTraining,
          /*has_images=*/true};
}

CatalogEntry InferenceEntry() {
  return {{.name = "resnet50-infer",
           .summary = "Classifies images with ResNet-50 v1.5",
           .parameters = ModelParameters(
               32, WithLoadParameters({DataParameter(), SizeParameter(224), LoadersParameter()})),
           .metrics = InferenceMetrics("images/s", "With decoding, if the images are real")},
          SetUpInference,
          /*has_images=*/true};
}

const Registration kTraining(TrainingEntry);
const Registration kInference(InferenceEntry);

}  // namespace
}  // namespace regatta::runner
