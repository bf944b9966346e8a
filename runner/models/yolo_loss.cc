#include "runner/models/yolo_loss.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace regatta::runner {
namespace {

// COCO's, in pixels: a width and a height for each anchor of each stride.
constexpr std::array<std::array<float, 2 * kYoloAnchors>, kYoloStrides.size()> kAnchors = {
    {{10, 13, 16, 30, 33, 23}, {30, 61, 62, 45, 59, 119}, {116, 90, 156, 198, 373, 326}}};
constexpr std::array kObjectnessWeights = {4.0, 1.0, 0.4};
constexpr float kMostStretch = 4;

// The predictions of one grid that must answer for an object.
struct Assignments {
  std::vector<std::int64_t> cells;  // Into the grid, flattened up to its last axis.
  std::vector<std::int64_t> classes;
  std::vector<float>
      boxes;  // Six each, in cells: the centre from the cell's corner, the size, and the anchor's size.
};

// The cell beside the one at `position`, on the given side. Absent unless the position is in that half of its
// cell.
std::optional<std::int64_t> Neighbour(float position, std::int64_t cells, int side) {
  const float from_edge = side < 0 ? position : static_cast<float>(cells) - position;
  if (side != 0 && (std::fmod(from_edge, 1.0F) >= 0.5F || from_edge <= 1)) return std::nullopt;
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(position + (0.5F * static_cast<float>(side))), 0,
                                  cells - 1);
}

// An object goes to each anchor within a factor of four of its size, in its own cell and the two nearest.
Assignments Assign(const at::Tensor& objects, std::size_t level, std::int64_t rows, std::int64_t columns) {
  constexpr std::array<std::pair<int, int>, 5> kSides = {{{0, 0}, {-1, 0}, {0, -1}, {1, 0}, {0, 1}}};
  const auto table = objects.accessor<float, 2>();
  const auto stride = static_cast<float>(kYoloStrides.at(level));
  Assignments found;
  for (const auto& [side_x, side_y] : kSides) {
    for (std::int64_t anchor = 0; anchor < kYoloAnchors; ++anchor) {
      const float anchor_width = kAnchors.at(level).at(2 * anchor) / stride;
      const float anchor_height = kAnchors.at(level).at((2 * anchor) + 1) / stride;
      for (std::int64_t i = 0; i < table.size(0); ++i) {
        const float x = table[i][2] * static_cast<float>(columns);
        const float y = table[i][3] * static_cast<float>(rows);
        const float width = table[i][4] * static_cast<float>(columns);
        const float height = table[i][5] * static_cast<float>(rows);
        const float stretch = std::max(
            {width / anchor_width, anchor_width / width, height / anchor_height, anchor_height / height});
        const auto column = Neighbour(x, columns, side_x);
        const auto row = Neighbour(y, rows, side_y);
        if (stretch >= kMostStretch || !column || !row) continue;
        const std::int64_t plane = (static_cast<std::int64_t>(table[i][0]) * kYoloAnchors) + anchor;
        found.cells.push_back((((plane * rows) + *row) * columns) + *column);
        found.classes.push_back(static_cast<std::int64_t>(table[i][1]));
        found.boxes.insert(found.boxes.end(), {x - static_cast<float>(*column), y - static_cast<float>(*row),
                                               width, height, anchor_width, anchor_height});
      }
    }
  }
  return found;
}

// Complete IoU (Zheng et al., 2020): overlap, less penalties for distance and for shape. Each argument is [N,
// 2].
at::Tensor CompleteIou(const at::Tensor& centre, const at::Tensor& size, const at::Tensor& true_centre,
                       const at::Tensor& true_size) {
  constexpr double kEpsilon = 1e-7;
  const auto area = [](const at::Tensor& sides) { return sides.select(1, 0) * sides.select(1, 1); };
  const auto angle = [](const at::Tensor& sides) {
    return (sides.select(1, 0) / (sides.select(1, 1) + kEpsilon)).atan();
  };
  const at::Tensor low = centre - (size / 2);
  const at::Tensor high = centre + (size / 2);
  const at::Tensor true_low = true_centre - (true_size / 2);
  const at::Tensor true_high = true_centre + (true_size / 2);
  const at::Tensor overlap = area((at::minimum(high, true_high) - at::maximum(low, true_low)).clamp_min(0));
  const at::Tensor iou = overlap / (area(size) + area(true_size) - overlap + kEpsilon);
  const at::Tensor diagonal =
      (at::maximum(high, true_high) - at::minimum(low, true_low)).square().sum(1) + kEpsilon;
  const at::Tensor shape =
      (angle(true_size) - angle(size)).square() * (4 / (std::numbers::pi * std::numbers::pi));
  const at::Tensor trade_off = (shape / (shape - iou + (1 + kEpsilon))).detach();
  return iou - ((centre - true_centre).square().sum(1) / diagonal) - (shape * trade_off);
}

}  // namespace

YoloLoss ComputeYoloLoss(const YoloGrids& grids, const at::Tensor& objects) {
  const c10::Device device = grids[0].device();
  const std::int64_t classes = grids[0].size(4) - 5;
  const at::Tensor zero = at::zeros({}, device);
  YoloLoss loss{zero, zero, zero};
  for (std::size_t level = 0; level < grids.size(); ++level) {
    const at::Tensor predictions = grids.at(level).flatten(0, 3);
    const Assignments assigned = Assign(objects, level, grids.at(level).size(2), grids.at(level).size(3));
    at::Tensor true_objectness = at::zeros({predictions.size(0)}, device);
    if (!assigned.cells.empty()) {
      const at::Tensor cells = at::tensor(assigned.cells).to(device);
      const std::vector<at::Tensor> truth = at::tensor(assigned.boxes).view({-1, 6}).to(device).split(2, 1);
      const at::Tensor chosen = predictions.index_select(0, cells).to(at::kFloat);
      const at::Tensor doubled = chosen.slice(1, 0, 4).sigmoid() * 2;
      const at::Tensor iou = CompleteIou(doubled.slice(1, 0, 2) - 0.5,
                                         doubled.slice(1, 2, 4).square() * truth[2], truth[0], truth[1]);
      loss.box = loss.box + (1 - iou).mean();
      true_objectness.index_put_({cells}, iou.detach().clamp_min(0));
      if (classes > 1) {
        const at::Tensor true_classes =
            at::one_hot(at::tensor(assigned.classes), classes).to(device, at::kFloat);
        loss.classes = loss.classes + at::binary_cross_entropy_with_logits(chosen.slice(1, 5), true_classes);
      }
    }
    loss.objectness = loss.objectness + (at::binary_cross_entropy_with_logits(
                                             predictions.select(1, 4).to(at::kFloat), true_objectness) *
                                         kObjectnessWeights.at(level));
  }
  // The gains are set for 80 classes and 640-pixel images.
  const auto pixels =
      static_cast<double>(grids[0].size(2) * grids[0].size(3) * kYoloStrides[0] * kYoloStrides[0]);
  return {loss.box * 0.05, loss.objectness * (pixels / (640 * 640)),
          loss.classes * (0.5 * static_cast<double>(classes) / 80)};
}

}  // namespace regatta::runner
