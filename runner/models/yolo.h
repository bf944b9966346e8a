#pragma once

#include <array>
#include <functional>

#include "runner/nn/layers.h"

namespace regatta::runner {

inline constexpr std::int64_t kYoloAnchors = 3;
inline constexpr std::array<std::int64_t, 3> kYoloStrides = {8, 16, 32};

// For each stride, [batch, anchor, row, column, 5 + classes]: a box, its objectness and its classes, as
// logits.
using YoloGrids = std::array<at::Tensor, kYoloStrides.size()>;

// YOLOv5s, version 6: a CSP backbone with fast pyramid pooling, and a path-aggregation neck. Its tensors have
// the names that Ultralytics gives them. The images' sides must be multiples of 32.
std::function<YoloGrids(const at::Tensor& images, Pass pass)> MakeYoloV5s(const Scope& scope,
                                                                          std::int64_t classes);

}  // namespace regatta::runner
