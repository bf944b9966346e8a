#pragma once

#include "runner/models/yolo.h"

namespace regatta::runner {

// Each with its gain applied, so that the loss is their sum.
struct YoloLoss {
  at::Tensor box;
  at::Tensor objectness;
  at::Tensor classes;
};

// `objects` is on the CPU, with a row for each: its image's index, its class, and its box as shares of the
// image.
YoloLoss ComputeYoloLoss(const YoloGrids& grids, const at::Tensor& objects);

}  // namespace regatta::runner
