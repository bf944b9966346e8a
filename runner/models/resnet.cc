#include "runner/models/resnet.h"

#include <ATen/ATen.h>

#include <cmath>

namespace regatta::runner {
namespace {

constexpr std::int64_t kExpansion = 4;

NormedConvolution Normed(const Scope& convolution, const Scope& norm, Convolution::Shape shape) {
  shape.padding = shape.kernel / 2;
  shape.bias = false;
  NormedConvolution unit{.convolution = {convolution, shape}, .norm = {norm, shape.outputs}};
  Redraw(unit.convolution.weight,
         std::sqrt(2 / static_cast<double>(shape.outputs * shape.kernel * shape.kernel)));
  return unit;
}

Epilogue Relu(at::Tensor residual = {}) {
  return {.residual = std::move(residual), .activation = Activation::kRelu};
}

}  // namespace

ResNet50::Bottleneck::Bottleneck(const Scope& scope, std::int64_t inputs, std::int64_t width,
                                 std::int64_t stride)
    : reduce(Normed(scope / "conv1", scope / "bn1", {inputs, width})),
      filter(Normed(scope / "conv2", scope / "bn2",
                    {.inputs = width, .outputs = width, .kernel = 3, .stride = stride})),
      expand(Normed(scope / "conv3", scope / "bn3", {width, width * kExpansion})) {
  if (inputs != width * kExpansion) {
    shortcut = Normed(scope / "downsample.0", scope / "downsample.1",
                      {.inputs = inputs, .outputs = width * kExpansion, .stride = stride});
  }
}

at::Tensor ResNet50::Bottleneck::operator()(const at::Tensor& x, Pass pass) const {
  const at::Tensor filtered = filter(reduce(x, pass, Relu()), pass, Relu());
  return expand(filtered, pass, Relu(shortcut ? (*shortcut)(x, pass) : x));
}

ResNet50::ResNet50(const Scope& scope, std::int64_t classes)
    : stem_(Normed(scope / "conv1", scope / "bn1", {.inputs = 3, .outputs = 64, .kernel = 7, .stride = 2})),
      head_(scope / "fc", 512 * kExpansion, classes) {
  std::int64_t inputs = 64;
  for (int stage = 0; const int blocks : {3, 4, 6, 3}) {
    const std::int64_t width = 64 << stage;
    for (int i = 0; i < blocks; ++i) {
      blocks_.emplace_back(scope / ("layer" + std::to_string(stage + 1)) / i, inputs, width,
                           i == 0 && stage > 0 ? 2 : 1);
      inputs = width * kExpansion;
    }
    ++stage;
  }
}

at::Tensor ResNet50::operator()(const at::Tensor& images, Pass pass) const {
  // An older Inductor takes no single number for both sides.
  at::Tensor x = at::max_pool2d(stem_(images, pass, Relu()), {3, 3}, {2, 2}, {1, 1}, {1, 1});
  for (const Bottleneck& block : blocks_) x = block(x, pass);
  return head_(x.mean({2, 3}), pass);
}

}  // namespace regatta::runner
