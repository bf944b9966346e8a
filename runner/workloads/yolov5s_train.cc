#include <ATen/ATen.h>

#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/data/image_batches.h"
#include "runner/data/tensor_batches.h"
#include "runner/datasets/yolo_folder.h"
#include "runner/harness/failure.h"
#include "runner/loops/trainer.h"
#include "runner/models/yolo_loss.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {
namespace {

// The objects stay on the CPU, where they are assigned to anchors.
Batch CollateObjects(const at::Tensor& images, const std::vector<Example>& examples) {
  std::vector<double> rows;
  for (double image = 0; const Example& example : examples) {
    for (const Box& box : example.boxes) {
      rows.insert(rows.end(), {image, static_cast<double>(box.label), box.x, box.y, box.width, box.height});
    }
    ++image;
  }
  return {.inputs = {images}, .targets = at::tensor(rows, at::kFloat).view({std::ssize(rows) / 6, 6})};
}

// Noise, with COCO's seven objects to an image, from a fiftieth of its side to most of it.
Batch SyntheticBatch(const Context& context, std::int64_t side, int classes) {
  constexpr int kObjects = 7;
  std::mt19937 random(context.params.Integer("seed"));
  const Share share = context.group.ShareOf(context.params.Integer("batch"));
  std::vector<Example> examples(share.count);
  for (Example& example : examples) {
    for (int i = 0; i < kObjects; ++i) {
      const double width = 0.02 * std::pow(30, Between(0, 1, random));
      const double height = width * Between(0.6, 1.6, random);
      example.boxes.push_back({static_cast<int>(random() % classes),
                               Between(width / 2, 1 - (width / 2), random),
                               Between(height / 2, 1 - (height / 2), random), width, height});
    }
  }
  const at::Tensor images = at::rand({share.count, 3, side, side}).contiguous(ImageLayout(context));
  Batch batch = CollateObjects(images.to(context.device.torch()), examples);
  batch.share = share;
  return batch;
}

std::unique_ptr<Workload> SetUpYolo(const Context& context) {
  const Params& params = context.params;
  const auto side = static_cast<int>(params.Integer("size"));
  const auto classes = static_cast<int>(params.Integer("classes"));
  if (side % kYoloStrides.back() != 0) throw Failure(kBadInput, "size must be a multiple of 32, not ", side);
  if (context.strategy.captures())
    throw Failure(kUnsupported,
                  "YOLO's loss assigns objects to anchors in plain C++, which cannot be captured or "
                  "compiled; use mode=tuned");

  Recipe recipe{
      .weights = NewWeights(context), .gradient_gain = params.Number("batch"), .usual_data_set = "coco"};
  recipe.score_batch = [model = MakeYoloV5s(Scope(recipe.weights), classes)](const Batch& batch, Pass pass) {
    const YoloLoss loss = ComputeYoloLoss(model(batch.inputs[0], pass), batch.targets);
    return BatchScore{.loss = loss.box + loss.objectness + loss.classes};
  };
  LoadWeights(context, recipe.weights);
  recipe.optimizer = SgdOptions{.momentum = 0.937, .weight_decay = 5e-4, .nesterov = true};
  recipe.schedule = [](double progress) { return WarmUpFactor(progress, 0.03) * (1 - (0.99 * progress)); };

  if (params.Is("data", "synthetic")) {
    context.events.Environment("data", "synthetic");
    recipe.training = CycleOf({SyntheticBatch(context, side, classes)});
  } else {
    const ImageData data = OpenYoloFolder(params.Word("data"), side, classes);
    context.events.Environment("data", data.identity);
    recipe.training = ImageBatches(context, data.training, Order::kShuffled, CollateObjects);
    recipe.validation = ImageBatches(context, data.validation, Order::kAsListed, CollateObjects);
  }
  return MakeTrainer(context, std::move(recipe));
}

CatalogEntry YoloTrainEntry() {
  return {{.name = "yolov5s-train",
           .summary = "Trains the YOLOv5s object detector",
           .parameters = TrainingParameters(
               16, 100,
               {PathParameter("data", "A folder of images and labels in YOLO's format", {"synthetic"}),
                SizeParameter(640), IntegerParameter("classes", "Kinds of object", 80, 1, 10000),
                LoadersParameter(), LearningRateParameter("The peak learning rate", "0.01")}),
           .metrics = TrainingMetrics("images/s", /*has_accuracy=*/false)},
          SetUpYolo,
          /*has_images=*/true};
}

const Registration kYoloTrain(YoloTrainEntry);

}  // namespace
}  // namespace regatta::runner
