#include "runner/models/yolo.h"

#include <ATen/ATen.h>

#include <cmath>
#include <vector>

namespace regatta::runner {
namespace {

struct Unit {
  Unit(const Scope& scope, std::int64_t inputs, std::int64_t outputs, std::int64_t kernel = 1,
       std::int64_t stride = 1)
      : convolution(scope / "conv", {inputs, outputs, kernel, stride, (kernel - 1) / 2, /*bias=*/false}),
        norm(scope / "bn", outputs, 1e-3, 0.03) {}

  at::Tensor operator()(const at::Tensor& x, Pass pass) const {
    return at::silu(norm(convolution(x, pass), pass));
  }

  Convolution convolution;
  BatchNorm norm;
};

// Half of the channels go through the bottlenecks, and half around them.
struct CrossStage {
  CrossStage(const Scope& scope, std::int64_t inputs, std::int64_t outputs, int depth, bool is_residual)
      : through(scope / "cv1", inputs, outputs / 2),
        around(scope / "cv2", inputs, outputs / 2),
        merge(scope / "cv3", outputs, outputs),
        residual(is_residual) {
    for (int i = 0; i < depth; ++i) {
      const Unit mix(scope / "m" / i / "cv1", outputs / 2, outputs / 2);
      bottlenecks.emplace_back(mix, Unit(scope / "m" / i / "cv2", outputs / 2, outputs / 2, 3));
    }
  }

  at::Tensor operator()(const at::Tensor& x, Pass pass) const {
    at::Tensor y = through(x, pass);
    for (const auto& [mix, filter] : bottlenecks)
      y = residual ? y + filter(mix(y, pass), pass) : filter(mix(y, pass), pass);
    return merge(at::cat({y, around(x, pass)}, 1), pass);
  }

  Unit through;
  Unit around;
  Unit merge;
  bool residual;
  std::vector<std::pair<Unit, Unit>> bottlenecks;
};

// Halves the resolution and doubles the channels.
struct Stage {
  Stage(const Scope& model, int index, std::int64_t inputs, int depth)
      : down(model / index, inputs, 2 * inputs, 3, 2),
        body(model / (index + 1), 2 * inputs, 2 * inputs, depth, true) {}

  at::Tensor operator()(const at::Tensor& x, Pass pass) const { return body(down(x, pass), pass); }

  Unit down;
  CrossStage body;
};

struct PyramidPooling {
  PyramidPooling(const Scope& scope, std::int64_t channels)
      : reduce(scope / "cv1", channels, channels / 2), merge(scope / "cv2", 2 * channels, channels) {}

  at::Tensor operator()(const at::Tensor& x, Pass pass) const {
    std::vector<at::Tensor> levels = {reduce(x, pass)};
    while (levels.size() < 4) levels.push_back(at::max_pool2d(levels.back(), 5, 1, 2));
    return merge(at::cat(levels, 1), pass);
  }

  Unit reduce;
  Unit merge;
};

struct Detector {
  Detector(const Scope& scope, int level, std::int64_t classes)
      : convolution(scope / "m" / level, {.inputs = 128 << level, .outputs = kYoloAnchors * (5 + classes)}) {
    // It starts out expecting about eight objects in a 640-pixel image, of any class.
    const at::Tensor bias = convolution.bias.detach().cpu().clone().view({kYoloAnchors, -1});
    bias.slice(1, 4, 5).add_(std::log(8 / std::pow(640 / kYoloStrides.at(level), 2)));
    bias.slice(1, 5).add_(std::log(0.6 / (static_cast<double>(classes) - 0.99999)));
    Overwrite(convolution.bias, bias.flatten());
  }

  at::Tensor operator()(const at::Tensor& x) const {
    return convolution(x, Pass()).unflatten(1, {kYoloAnchors, -1}).permute({0, 1, 3, 4, 2}).contiguous();
  }

  Convolution convolution;
};

at::Tensor Doubled(const at::Tensor& x) { return at::upsample_nearest2d(x, {2 * x.size(2), 2 * x.size(3)}); }

// The number in each layer's name is its stride.
struct Network {
  Network(const Scope& model, std::int64_t classes)
      : stem(model / 0, 3, 32, 6, 2),
        stage4(model, 1, 32, 1),
        stage8(model, 3, 64, 2),
        stage16(model, 5, 128, 3),
        stage32(model, 7, 256, 1),
        pooling(model / 9, 512),
        lateral32(model / 10, 512, 256),
        top_down16(model / 13, 512, 256, 1, false),
        lateral16(model / 14, 256, 128),
        top_down8(model / 17, 256, 128, 1, false),
        down16(model / 18, 128, 128, 3, 2),
        bottom_up16(model / 20, 256, 256, 1, false),
        down32(model / 21, 256, 256, 3, 2),
        bottom_up32(model / 23, 512, 512, 1, false),
        detectors{{{model / 24, 0, classes}, {model / 24, 1, classes}, {model / 24, 2, classes}}} {}

  YoloGrids operator()(const at::Tensor& images, Pass pass) const {
    const at::Tensor features8 = stage8(stage4(stem(images, pass), pass), pass);
    const at::Tensor features16 = stage16(features8, pass);
    const at::Tensor side32 = lateral32(pooling(stage32(features16, pass), pass), pass);
    const at::Tensor side16 = lateral16(top_down16(at::cat({Doubled(side32), features16}, 1), pass), pass);
    const at::Tensor out8 = top_down8(at::cat({Doubled(side16), features8}, 1), pass);
    const at::Tensor out16 = bottom_up16(at::cat({down16(out8, pass), side16}, 1), pass);
    const at::Tensor out32 = bottom_up32(at::cat({down32(out16, pass), side32}, 1), pass);
    return {detectors[0](out8), detectors[1](out16), detectors[2](out32)};
  }

  Unit stem;
  Stage stage4, stage8, stage16, stage32;
  PyramidPooling pooling;
  Unit lateral32;
  CrossStage top_down16;
  Unit lateral16;
  CrossStage top_down8;
  Unit down16;
  CrossStage bottom_up16;
  Unit down32;
  CrossStage bottom_up32;
  std::array<Detector, kYoloStrides.size()> detectors;
};

}  // namespace

std::function<YoloGrids(const at::Tensor&, Pass)> MakeYoloV5s(const Scope& scope, std::int64_t classes) {
  return Network(scope / "model", classes);
}

}  // namespace regatta::runner
