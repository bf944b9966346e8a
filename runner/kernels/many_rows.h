#pragma once

#include <algorithm>

#include "runner/kernels/panels.h"

// The product for many rows, as in a prefill. Its limit is the arithmetic, so it works on blocks that stay in
// the caches: a block of rows in the second level, and one panel of the block's inputs, in fp32, in the
// first.
namespace regatta::runner::REGATTA_ISA {

#ifdef __AVX512BF16__
inline constexpr bool kHasBf16Products = true;
#else
inline constexpr bool kHasBf16Products = false;
#endif

// A tile is the rows whose sums for one panel fill the registers.
inline constexpr int kTileRows = kRegisters == 32 ? 12 : 6;
inline constexpr std::int64_t kBlockRows = 192;
inline constexpr std::int64_t kBlockInputs = kLanes == 16 ? 256 : 384;
// Not a power of two, so that a tile's rows do not compete for the same places in the cache.
inline constexpr std::int64_t kBlockStride = kBlockInputs + 16;

// With kPairs, each lane of `weights` and the input hold two bf16 numbers, and both products are added.
template <bool kPairs>
[[gnu::always_inline]] inline Floats MultiplyAdd(Floats sums, Floats weights, const float* input) {
#ifdef __AVX512BF16__
  if constexpr (kPairs) {
    const Words pair = Words{} + Load<std::uint32_t>(input, 1);
    return _mm512_dpbf16_ps(sums, As<__m512bh>(weights), As<__m512bh>(pair));
  }
#endif
  return sums + (weights * *input);
}

template <bool kPairs>
void CopyInputs(const float* from, std::int64_t count, float* to) {
  if constexpr (!kPairs) {
    std::memcpy(to, from, count * sizeof(float));
    return;
  }
  using Halves [[gnu::vector_size(kLanes * 2)]] = std::uint16_t;
  ForEachVector(count, [&](std::int64_t first, std::int64_t lanes) {
    const auto bits = Load<Words>(from + first, lanes);
    const Halves nearest = __builtin_convertvector((bits + 0x7fff + ((bits >> 16) & 1)) >> 16, Halves);
    std::memcpy(to + (first / 2), &nearest, sizeof nearest);
  });
}

// Widens `count` inputs of a panel to fp32 or, with kPairs, to pairs of bf16, from the input `first` on.
template <PanelFormat kFormat, bool kPairs>
void WidenPanel(const char* panel, std::int64_t first, std::int64_t count, Line* to) {
  const char* line = panel + OffsetOfInput(kFormat, first);
  std::array<GroupScales, 2> scales{};
  if constexpr (kFormat == PanelFormat::kInt8)
    scales = {GroupScales{.scale = Load(panel)}, GroupScales{.scale = Load(panel + (kLanes * 4))}};
  for (std::int64_t input = 0; input < count; input += InputsInAWord(kFormat), line += kLineBytes) {
    if (kFormat == PanelFormat::kInt4 && input % kInt4Group == 0) {
      scales = {ReadGroupScales(line, 0), ReadGroupScales(line, 1)};
      line += kLineBytes;
    }
    const auto weights = [&](int half, int place) {
      const Floats values = Unpack<kFormat>(line, half, place);
      return IsQuantised(kFormat) ? (values * scales[half].scale) + scales[half].offset : values;
    };
#pragma GCC unroll 16
    for (int i = 0; i < InputsInAWord(kFormat) * (kPairs ? 1 : 2); ++i) {
      const int half = i % 2;
      const int place = i / 2;
      if constexpr (kPairs) {
        const Words low = As<Words>(weights(half, 2 * place)) + 0x8000;
        const Words high = As<Words>(weights(half, (2 * place) + 1)) + 0x8000;
        to[(input / 2) + place][half] = As<Floats>((low >> 16) | (high & 0xffff0000));
      } else {
        to[input + place][half] = weights(half, place);
      }
    }
  }
}

// One panel of a block, and where its products go.
struct PanelTask {
  const char* lines;
  std::int64_t line_count;
  std::int64_t outputs;  // Of the matrix, from this panel on.
  bool adds;
};

// For the first kRows rows of `y`, or as many as it has.
template <bool kPairs, int kRows = kTileRows>
void MultiplyTile(const float* x, const PanelTask& task, FloatRows y) {
  if (y.count < kRows) {
    if constexpr (kRows > 1) MultiplyTile<kPairs, kRows - 1>(x, task, y);
    return;
  }
#pragma GCC unroll 12
  for (int row = 0; row < kRows; ++row) {
    __builtin_prefetch(y.data + (row * y.stride));
    __builtin_prefetch(y.data + (row * y.stride) + kPanelWidth - 1);
  }
  std::array<Line, kRows> sums{};
  const char* line = task.lines;
#pragma GCC unroll 4
  for (const float* const end = x + task.line_count; x < end; ++x, line += kLineBytes) {
    const Floats first = Load(line);
    const Floats second = Load(line + (kLanes * 4));
#pragma GCC unroll 12
    for (int row = 0; row < kRows; ++row) {
      sums[row][0] = MultiplyAdd<kPairs>(sums[row][0], first, x + (row * kBlockStride));
      sums[row][1] = MultiplyAdd<kPairs>(sums[row][1], second, x + (row * kBlockStride));
    }
  }
#pragma GCC unroll 12
  for (int row = 0; row < kRows; ++row)
    WriteOutputs(sums[row][0], sums[row][1], y.data + (row * y.stride), task.outputs, task.adds);
}

// Multiplies a block of rows by `count` inputs of each panel, from the input `first` on.
template <PanelFormat kFormat, bool kPairs>
void MultiplyBlock(const float* block, const PanelMatrix& matrix, std::int64_t first, std::int64_t count,
                   FloatRows y, bool adds) {
  std::array<Line, kBlockInputs> widened;
  const std::int64_t tiles = (y.count + kTileRows - 1) / kTileRows;
  const std::int64_t prefetched_in_a_tile = ((OffsetOfInput(kFormat, count) / tiles) + 63) / 64 * 64;
  for (std::int64_t output = 0; output < matrix.outputs; output += kPanelWidth) {
    const char* const panel = matrix.data + (output / kPanelWidth * matrix.panel_bytes);
    PanelTask task{panel + OffsetOfInput(kFormat, first), kPairs ? count / 2 : count, matrix.outputs - output,
                   adds};
    const char* next_panel = task.lines + matrix.panel_bytes;
    if (kFormat != (kPairs ? PanelFormat::kBf16 : PanelFormat::kFp32)) {
      WidenPanel<kFormat, kPairs>(panel, first, count, widened.data());
      task.lines = reinterpret_cast<const char*>(widened.data());
    }
    for (std::int64_t row = 0; row < y.count; row += kTileRows) {
      for (const char* const end = next_panel + prefetched_in_a_tile; next_panel < end; next_panel += 64)
        __builtin_prefetch(next_panel, 0, 2);
      MultiplyTile<kPairs>(block + (row * kBlockStride), task,
                           {y.data + (row * y.stride) + output, y.count - row, y.stride});
    }
  }
}

// The size of equal parts of `total` that are at most `most`, as a multiple of `unit`.
constexpr std::int64_t EqualPart(std::int64_t total, std::int64_t most, std::int64_t unit) {
  const std::int64_t parts = (total + most - 1) / most;
  return (((total + parts - 1) / parts) + unit - 1) / unit * unit;
}

template <PanelFormat kFormat, bool kPairs>
[[gnu::noinline]] void MultiplyInBlocks(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  alignas(64) std::array<float, kBlockRows * kBlockStride> block;
  const std::int64_t block_rows = EqualPart(x.count, kBlockRows, kTileRows);
  const std::int64_t block_inputs = EqualPart(matrix.inputs, kBlockInputs * (kPairs ? 2 : 1), kInt4Group);
  for (std::int64_t row = 0; row < x.count; row += block_rows) {
    const std::int64_t rows = std::min(block_rows, x.count - row);
    for (std::int64_t first = 0; first < matrix.inputs; first += block_inputs) {
      const std::int64_t count = std::min(block_inputs, matrix.inputs - first);
      for (std::int64_t i = 0; i < rows; ++i)
        CopyInputs<kPairs>(x.data + ((row + i) * x.stride) + first, count, &block[i * kBlockStride]);
      MultiplyBlock<kFormat, kPairs>(block.data(), matrix, first, count,
                                     {y.data + (row * y.stride), rows, y.stride}, adds || first > 0);
    }
  }
}

template <PanelFormat kFormat>
void MultiplyManyRows(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  constexpr bool kIsBf16 = kHasBf16Products && kFormat == PanelFormat::kBf16;
  constexpr bool kMayBeBf16 = kIsBf16 || (kHasBf16Products && IsQuantised(kFormat));
  (matrix.stands_for_bf16 ? MultiplyInBlocks<kFormat, kMayBeBf16>
                          : MultiplyInBlocks<kFormat, kIsBf16>)(x, matrix, y, adds);
}

}  // namespace regatta::runner::REGATTA_ISA
