#include "runner/models/resnet.h"

#include <ATen/ATen.h>

#include <cmath>

namespace regatta::runner {
namespace {

constexpr std::int64_t kExpansion = 4;

Convolution::Shape Padded(Convolution::Shape shape) {
  shape.padding = shape.kernel / 2;
  shape.bias = false;
  return shape;
}

}  // namespace

ResNet50::Unit::Unit(const Scope& of_convolution, const Scope& of_norm, Convolution::Shape shape)
    : convolution(of_convolution, Padded(shape)), norm(of_norm, shape.outputs) {
  Redraw(convolution.weight, std::sqrt(2 / static_cast<double>(shape.outputs * shape.kernel * shape.kernel)));
}

ResNet50::Bottleneck::Bottleneck(const Scope& scope, std::int64_t inputs, std::int64_t width,
                                 std::int64_t stride)
    : reduce(scope / "conv1", scope / "bn1", {inputs, width}),
      filter(scope / "conv2", scope / "bn2",
             {.inputs = width, .outputs = width, .kernel = 3, .stride = stride}),
      expand(scope / "conv3", scope / "bn3", {width, width * kExpansion}) {
  if (inputs != width * kExpansion) {
    shortcut.emplace(scope / "downsample.0", scope / "downsample.1",
                     Convolution::Shape{.inputs = inputs, .outputs = width * kExpansion, .stride = stride});
  }
}

at::Tensor ResNet50::Bottleneck::operator()(const at::Tensor& x, Mode mode) const {
  const at::Tensor residual = expand(filter(reduce(x, mode).relu_(), mode).relu_(), mode);
  return residual.add_(shortcut ? (*shortcut)(x, mode) : x).relu_();
}

ResNet50::ResNet50(const Scope& scope, std::int64_t classes)
    : stem_(scope / "conv1", scope / "bn1", {.inputs = 3, .outputs = 64, .kernel = 7, .stride = 2}),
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

at::Tensor ResNet50::operator()(const at::Tensor& images, Mode mode) const {
  at::Tensor x = at::max_pool2d(stem_(images, mode).relu_(), 3, 2, 1);
  for (const Bottleneck& block : blocks_) x = block(x, mode);
  return head_(x.mean({2, 3}));
}

}  // namespace regatta::runner
