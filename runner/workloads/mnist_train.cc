#include <ATen/ATen.h>

#include <algorithm>
#include <iomanip>

#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/data/tensor_batches.h"
#include "runner/datasets/idx.h"
#include "runner/fetch/mnist.h"
#include "runner/harness/failure.h"
#include "runner/loops/trainer.h"
#include "runner/nn/checkpoint.h"

namespace regatta::runner {
namespace {

constexpr std::int64_t kSide = 28;
constexpr std::int64_t kClasses = 10;
constexpr std::int64_t kSyntheticImages = 60'000;

struct MnistNetwork {
  explicit MnistNetwork(const Scope& scope)
      : first(scope / "first", {.inputs = 1, .outputs = 32, .kernel = 3}),
        second(scope / "second", {.inputs = 32, .outputs = 64, .kernel = 3}),
        hidden(scope / "hidden", 64 * 5 * 5, 128),
        output(scope / "output", 128, kClasses) {}

  at::Tensor operator()(const at::Tensor& images, Pass pass) const {
    // ReLU and max-pooling commute, and pooling first leaves ReLU a quarter of the elements.
    const auto pooled = [&](const at::Tensor& x) {
      const at::Tensor y = at::max_pool2d(pass.tuned ? x : x.relu(), {2, 2}, {2, 2}, {0, 0}, {1, 1});
      return pass.tuned ? y.relu_() : y;
    };
    return output(
        hidden(pooled(second(pooled(first(images, pass)), pass)).flatten(1), pass, Activation::kRelu), pass);
  }

  Convolution first;
  Convolution second;
  Linear hidden;
  Linear output;
};

Batch ToDevice(const at::Tensor& pixels, const at::Tensor& labels, c10::Device device) {
  return {.inputs = {pixels.to(device).unsqueeze(1).to(at::kFloat).div_(255)},
          .targets = labels.to(device, at::kLong)};
}

// `split` is "train" or "t10k". Adds what was read to `identity`.
Batch LoadSplit(const Context& context, const std::filesystem::path& folder, const std::string& split,
                std::string& identity) {
  IdxFile images = ReadIdx(FindIdx(folder, split + "-images-idx3-ubyte"));
  IdxFile labels = ReadIdx(FindIdx(folder, split + "-labels-idx1-ubyte"));
  const std::int64_t count = images.shape[0];
  if (count == 0 || images.shape != std::vector{count, kSide, kSide}) {
    throw Failure(kBadInput, images.path.string(), " has the shape ", at::IntArrayRef(images.shape),
                  ", not that of 28×28 images");
  }
  if (labels.shape != std::vector{count}) {
    throw Failure(kBadInput, labels.path.string(), " has the shape ", at::IntArrayRef(labels.shape),
                  ", but there are ", count, " images");
  }
  if (const int largest = std::ranges::max(labels.bytes); largest >= kClasses) {
    throw Failure(kBadInput, labels.path.string(), " has the label ", largest,
                  ", but the classes are 0 to 9");
  }
  identity += Text(identity.empty() ? "" : ", ", count, " ", split, " images (crc32 ", std::hex,
                   std::setfill('0'), std::setw(8), images.crc32 ^ labels.crc32, ")");
  return ToDevice(at::from_blob(images.bytes.data(), images.shape, at::kByte),
                  at::from_blob(labels.bytes.data(), labels.shape, at::kByte), context.device.torch());
}

std::unique_ptr<Workload> SetUpMnist(const Context& context) {
  const Params& params = context.params;
  Recipe recipe{.weights = NewWeights(context)};
  recipe.score_batch = [network = MnistNetwork(Scope(recipe.weights))](const Batch& batch, Pass pass) {
    return ScoreLogits(network(batch.inputs[0], pass), batch.targets);
  };
  LoadWeights(context, recipe.weights);
  recipe.optimizer = AdamOptions();

  std::string identity;
  Batch training;
  if (params.Word("data") == "synthetic") {
    identity = "synthetic";
    training = ToDevice(at::randint(256, {kSyntheticImages, kSide, kSide}, at::kByte),
                        at::randint(kClasses, {kSyntheticImages}, at::kLong), context.device.torch());
  } else {
    const std::filesystem::path folder = FindMnist(params.Word("data"), context.cache, context.events);
    training = LoadSplit(context, folder, "train", identity);
    recipe.validation = TensorBatches(context, LoadSplit(context, folder, "t10k", identity), std::nullopt);
  }
  recipe.training = TensorBatches(context, std::move(training), params.Integer("seed"));
  context.events.Environment("data", identity);
  return MakeTrainer(context, std::move(recipe));
}

CatalogEntry MnistTrainEntry() {
  return {{.name = "mnist-train",
           .summary = "Trains a network of two convolutions on MNIST or a data set in its format",
           .parameters = TrainingParameters(
               128, 10,
               {PathParameter("data", "A folder of the four IDX files, or a data set to download",
                              {"synthetic", "mnist", "fashion-mnist"}),
                LearningRateParameter("Adam's learning rate", "0.001")}),
           .metrics = TrainingMetrics("images/s")},
          SetUpMnist,
          /*has_images=*/true};
}

const Registration kMnistTrain(MnistTrainEntry);

}  // namespace
}  // namespace regatta::runner
