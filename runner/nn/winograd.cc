#include "runner/nn/winograd.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <torch/csrc/autograd/custom_function.h>

#include <array>
#include <vector>

#include "runner/devices/threads.h"

namespace regatta::runner {
namespace {

constexpr std::int64_t kTileSide = 4;
constexpr std::size_t kPointsSide = 6;
constexpr std::int64_t kPoints = kPointsSide * kPointsSide;

template <std::size_t kRows, std::size_t kColumns>
using Coefficients = std::array<std::array<float, kColumns>, kRows>;

// The paper's Bᵀ, G and A. Each takes a row of pixels to its six points, and its transpose takes points back.
constexpr Coefficients<6, 6> kInputTransform = {{{4, 0, -5, 0, 1, 0},
                                                 {0, -4, -4, 1, 1, 0},
                                                 {0, 4, -4, -1, 1, 0},
                                                 {0, -2, -1, 2, 1, 0},
                                                 {0, 2, -1, -2, 1, 0},
                                                 {0, 4, 0, -5, 0, 1}}};
constexpr Coefficients<6, 3> kKernelTransform = {{{1.F / 4, 0, 0},
                                                  {-1.F / 6, -1.F / 6, -1.F / 6},
                                                  {-1.F / 6, 1.F / 6, -1.F / 6},
                                                  {1.F / 24, 1.F / 12, 1.F / 6},
                                                  {1.F / 24, -1.F / 12, 1.F / 6},
                                                  {0, 0, 1}}};
constexpr Coefficients<6, 4> kOutputTransform = {
    {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}}};

template <std::size_t kSide>
constexpr Coefficients<kSide, kPointsSide> Transposed(const Coefficients<kPointsSide, kSide>& matrix) {
  Coefficients<kSide, kPointsSide> transposed{};
  for (std::size_t row = 0; row < kPointsSide; ++row) {
    for (std::size_t column = 0; column < kSide; ++column) transposed[column][row] = matrix[row][column];
  }
  return transposed;
}

// Four channels, which is what the narrowest vector registers hold.
constexpr std::int64_t kLanes = 4;
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

// For each group of channels, multiplies the matrix by the values at `from(0)`, `from(1)` and so on, and
// stores the results at `to(0)`, `to(1)` and so on, or adds them there. Unrolling drops the zeros.
template <auto kMatrix, bool kAdds = false>
void MultiplyChannels(std::int64_t groups, const auto& from, const auto& to) {
  std::array<const Lanes*, kMatrix[0].size()> sources{};
  std::array<Lanes*, kMatrix.size()> targets{};
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = from(i);
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = to(i);
  for (std::int64_t group = 0; group < groups; ++group) {
    std::array<Lanes, kMatrix[0].size()> values;
#pragma GCC unroll 6
    for (std::size_t column = 0; column < values.size(); ++column) values[column] = sources[column][group];
#pragma GCC unroll 6
    for (std::size_t row = 0; row < kMatrix.size(); ++row) {
      // Starting from -0 lets the compiler drop the first addition.
      Lanes sum = kAdds ? targets[row][group] : -Lanes{};
#pragma GCC unroll 6
      for (std::size_t column = 0; column < values.size(); ++column) {
        if (kMatrix[row][column] != 0) sum += kMatrix[row][column] * values[column];
      }
      targets[row][group] = sum;
    }
  }
}

std::int64_t TilesAcross(std::int64_t pixels) { return (pixels + kTileSide - 1) / kTileSide; }

// One tile, as a thread sees it while it works on it.
struct Tile {
  // A pixel outside the image is a spare one, which is zero unless the caller writes to it.
  Lanes* Pixel(std::size_t y, std::size_t x) const {
    const std::int64_t row = top + static_cast<std::int64_t>(y);
    const std::int64_t column = left + static_cast<std::int64_t>(x);
    const bool inside = row >= 0 && row < height && column >= 0 && column < width;
    return inside ? image + (((row * width) + column) * groups) : scratch + (kPoints * groups);
  }
  Lanes* Point(std::size_t y, std::size_t x) const { return points + (((y * kPointsSide) + x) * groups); }
  // Holds what has been transformed in one direction only.
  Lanes* Scratch(std::size_t y, std::size_t x) const { return scratch + (((y * kPointsSide) + x) * groups); }

  std::int64_t height, width, groups, top, left;
  Lanes *image, *points, *scratch;
};

// Tiles of `side` pixels start four apart, from `padding` before the first pixel, until they cover the image
// and its padding.
std::array<std::int64_t, 2> TileGrid(at::IntArrayRef sizes, std::int64_t side, std::int64_t padding) {
  const std::int64_t added = (2 * padding) - std::max<std::int64_t>(side - kTileSide, 0);
  return {TilesAcross(sizes[2] + added), TilesAcross(sizes[3] + added)};
}

// Threads divide the images between them, and also an image's rows of tiles unless `whole_images` is set.
void ForEachTile(const at::Tensor& images, const at::Tensor& points, std::int64_t side, std::int64_t padding,
                 bool whole_images, const auto& visit) {
  const std::array grid = TileGrid(images.sizes(), side, padding);
  const std::int64_t rows_a_task = whole_images ? grid[0] : 1;
  ParallelFor(images.size(0) * grid[0] / rows_a_task, [&](std::int64_t first, std::int64_t end) {
    Tile tile{.height = images.size(2), .width = images.size(3), .groups = images.size(1) / kLanes};
    std::vector<Lanes> scratch((kPoints + 1) * tile.groups);
    tile.scratch = scratch.data();
    for (std::int64_t row = first * rows_a_task; row < end * rows_a_task; ++row) {
      tile.image =
          static_cast<Lanes*>(images.data_ptr()) + (row / grid[0] * tile.height * tile.width * tile.groups);
      tile.top = (row % grid[0] * kTileSide) - padding;
      for (std::int64_t column = 0; column < grid[1]; ++column) {
        tile.left = (column * kTileSide) - padding;
        tile.points =
            static_cast<Lanes*>(points.data_ptr()) + (((row * grid[1]) + column) * kPoints * tile.groups);
        visit(tile);
      }
    }
  });
}

// Returns [tile, 36, channel].
template <auto kMatrix>
at::Tensor ToPoints(const at::Tensor& given, std::int64_t padding) {
  constexpr std::size_t kSide = kMatrix[0].size();
  const at::Tensor images = given.contiguous(at::MemoryFormat::ChannelsLast);
  const auto [rows, columns] = TileGrid(images.sizes(), kSide, padding);
  const at::Tensor points = at::empty({images.size(0) * rows * columns, kPoints, images.size(1)}, at::kFloat);
  ForEachTile(images, points, kSide, padding, /*whole_images=*/false, [](const Tile& tile) {
    for (std::size_t x = 0; x < kSide; ++x) {
      MultiplyChannels<kMatrix>(
          tile.groups, [&](std::size_t y) { return tile.Pixel(y, x); },
          [&](std::size_t y) { return tile.Scratch(y, x); });
    }
    for (std::size_t y = 0; y < kPointsSide; ++y) {
      MultiplyChannels<kMatrix>(
          tile.groups, [&](std::size_t x) { return tile.Scratch(y, x); },
          [&](std::size_t x) { return tile.Point(y, x); });
    }
  });
  return points;
}

// The transpose of ToPoints, which gives images of these sizes. Where tiles overlap, their pixels are summed.
template <auto kMatrix>
at::Tensor FromPoints(const at::Tensor& points, at::IntArrayRef sizes, std::int64_t padding) {
  constexpr std::size_t kSide = kMatrix[0].size();
  constexpr bool kOverlaps = kSide > kTileSide;
  const at::Tensor images = at::empty(sizes, at::kFloat, at::MemoryFormat::ChannelsLast);
  if (kOverlaps) images.zero_();
  ForEachTile(images, points, kSide, padding, kOverlaps, [](const Tile& tile) {
    for (std::size_t x = 0; x < kPointsSide; ++x) {
      MultiplyChannels<Transposed(kMatrix)>(
          tile.groups, [&](std::size_t y) { return tile.Point(y, x); },
          [&](std::size_t y) { return tile.Scratch(y, x); });
    }
    for (std::size_t y = 0; y < kSide; ++y) {
      MultiplyChannels<Transposed(kMatrix), kOverlaps>(
          tile.groups, [&](std::size_t x) { return tile.Scratch(y, x); },
          [&](std::size_t x) { return tile.Pixel(y, x); });
    }
  });
  return images;
}

// For each point, the product of a's matrix and b's. All three are [row, 36, column].
at::Tensor MultiplyPoints(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor product = at::empty({a.size(0), kPoints, b.size(2)}, at::kFloat);
  for (std::int64_t point = 0; point < kPoints; ++point) {
    at::Tensor part = product.select(1, point);
    at::mm_out(part, a.select(1, point), b.select(1, point));
  }
  return product;
}

std::array<std::int64_t, 4> OutputSizes(const at::Tensor& x, std::int64_t channels, std::int64_t padding) {
  return {x.size(0), channels, x.size(2) + (2 * padding) - 2, x.size(3) + (2 * padding) - 2};
}

at::Tensor OutputOfPoints(const at::Tensor& points, const at::Tensor& kernel, at::IntArrayRef sizes) {
  return FromPoints<kOutputTransform>(MultiplyPoints(points, kernel.transpose(0, 2)), sizes, 0);
}

// Autograd asks for these two names.
// NOLINTBEGIN(readability-identifier-naming)
struct WinogradFunction : torch::autograd::Function<WinogradFunction> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, std::int64_t padding) {
    const at::Tensor kernel = WinogradKernel(weight);
    const at::Tensor points = ToPoints<kInputTransform>(x, padding);
    context->save_for_backward({points, kernel});
    context->saved_data["sizes"] = x.sizes();
    context->saved_data["padding"] = padding;
    return OutputOfPoints(points, kernel, OutputSizes(x, weight.size(0), padding));
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& of_output) {
    const std::vector<at::Tensor> saved = context->get_saved_variables();
    const at::Tensor& kernel = saved[1];
    const at::Tensor gradient = ToPoints<kOutputTransform>(of_output[0], 0);
    return {FromPoints<kInputTransform>(MultiplyPoints(gradient, kernel),
                                        context->saved_data["sizes"].toIntVector(),
                                        context->saved_data["padding"].toInt()),
            FromPoints<kKernelTransform>(MultiplyPoints(gradient.transpose(0, 2), saved[0]),
                                         {kernel.size(0), kernel.size(2), 3, 3}, 0),
            {}};
  }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

bool SuitsWinograd(const at::Tensor& x, const at::Tensor& weight, std::int64_t stride, std::int64_t padding) {
  // With fewer, the transforms and the reading of a kernel four times as large cost more than is saved.
  constexpr std::int64_t kFewestChannels = 32;
  constexpr std::int64_t kFewestTiles = 48;
  if (!x.is_cpu() || at::autocast::is_autocast_enabled(at::kCPU) || weight.size(2) != 3 || stride != 1)
    return false;
  const auto [rows, columns] = TileGrid(x.sizes(), kPointsSide, padding);
  const auto enough = [](std::int64_t channels) {
    return channels >= kFewestChannels && channels % kLanes == 0;
  };
  return enough(weight.size(0)) && enough(weight.size(1)) && x.size(0) * rows * columns >= kFewestTiles;
}

at::Tensor WinogradKernel(const at::Tensor& weight) { return ToPoints<kKernelTransform>(weight.detach(), 0); }

at::Tensor WinogradInference(const at::Tensor& x, const at::Tensor& kernel, std::int64_t padding) {
  return OutputOfPoints(ToPoints<kInputTransform>(x, padding), kernel,
                        OutputSizes(x, kernel.size(0), padding));
}

at::Tensor WinogradConvolution(const at::Tensor& x, const at::Tensor& weight, std::int64_t padding) {
  return WinogradFunction::apply(x, weight, padding);
}

}  // namespace regatta::runner
