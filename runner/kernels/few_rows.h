#pragma once

#include <algorithm>

#include "runner/kernels/panels.h"

// The product for a few rows, as in decoding. Its limit is the memory's speed, so each weight goes straight
// from memory into the sums.
namespace regatta::runner::REGATTA_ISA {

inline constexpr int kFewRows = 4;
// The hardware's own prefetching stops at each page's end.
inline constexpr std::int64_t kPrefetchBytes = 2048;

[[gnu::always_inline]] inline void PrefetchAhead(const char* line) {
  for (std::int64_t byte = 0; byte < kLineBytes; byte += 64) __builtin_prefetch(line + kPrefetchBytes + byte);
}

// Sums for one panel. With few rows each has several, so that an addition need not wait for the one before.
template <int kRows>
struct PanelSums {
  static constexpr int kWays = kRows <= 2 ? 2 : 1;

  [[gnu::always_inline]] void Add(Floats weights, int half, int place, const float* x, std::int64_t stride) {
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row)
      ways[place % kWays][row][half] += weights * x[(row * stride) + place];
  }

  [[gnu::always_inline]] Floats Total(int row, int half) const {
    return kWays == 1 ? ways[0][row][half] : ways[0][row][half] + ways[kWays - 1][row][half];
  }

  std::array<std::array<Line, kRows>, kWays> ways{};
};

template <PanelFormat kFormat, int kRows>
void MultiplyFewRows(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  for (std::int64_t output = 0; output < matrix.outputs; output += kPanelWidth) {
    const char* const panel = matrix.data + (output / kPanelWidth * matrix.panel_bytes);
    const char* line = panel + OffsetOfInput(kFormat, 0);
    PanelSums<kRows> sums;
    for (std::int64_t input = 0; input < matrix.inputs; input += InputsInAWord(kFormat), line += kLineBytes) {
      PrefetchAhead(line);
#pragma GCC unroll 8
      for (int i = 0; i < 2 * InputsInAWord(kFormat); ++i)
        sums.Add(Unpack<kFormat>(line, i % 2, i / 2), i % 2, i / 2, x.data + input, x.stride);
    }
    Line scales = {Broadcast(1), Broadcast(1)};
    if constexpr (kFormat == PanelFormat::kInt8) scales = {Load(panel), Load(panel + (kLanes * 4))};
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      WriteOutputs(sums.Total(row, 0) * scales[0], sums.Total(row, 1) * scales[1],
                   y.data + (row * y.stride) + output, matrix.outputs - output, adds);
    }
  }
}

// Rows prepared for int4, whose unpacking would otherwise take longer than its reading. Most values of a word
// are only masked and not shifted, which leaves them too large by a power of 16, so the inputs are smaller by
// as much. Each group's sum of inputs multiplies its offset.
template <int kRows>
struct Int4Inputs {
  static constexpr std::int64_t kMost = 4096;

  void Prepare(const float* x, std::int64_t stride, std::int64_t count) {
    Floats factors;
    for (int lane = 0; lane < kLanes; ++lane) factors[lane] = 1.0F / static_cast<float>(1 << (lane % 4 * 4));
    for (int row = 0; row < kRows; ++row) {
      for (std::int64_t group = 0; group < count; group += kInt4Group) {
        Floats sum{};
        for (std::int64_t i = group; i < group + kInt4Group; i += kLanes) {
          sum += Load(x + (row * stride) + i);
          Store(&scaled[(row * kMost) + i], Load(x + (row * stride) + i) * factors);
        }
        group_sums[group / kInt4Group][row] = Sum(sum);
      }
    }
  }

  std::array<float, kRows * kMost> scaled;
  std::array<std::array<float, kRows>, kMost / kInt4Group> group_sums;
};

// `line` is the group's line of scales.
template <int kRows>
[[gnu::always_inline]] inline void AddInt4Group(const char* line, const Int4Inputs<kRows>& inputs,
                                                std::int64_t first_input, std::array<Line, kRows>& totals) {
  PrefetchAhead(line);
  PanelSums<kRows> sums;
#pragma GCC unroll 1
  for (int word = 0; word < kInt4Group / 8; ++word) {
    const char* const values = line + ((word + 1) * kLineBytes);
    PrefetchAhead(values);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      const int half = i % 2;
      const int place = i / 2;
      const Words masked =
          (Load<Words>(values + (half * kLanes * 4)) >> (place / 4 * 16)) & (15U << (place % 4 * 4));
      sums.Add(__builtin_convertvector(As<Integers>(masked), Floats), half, place,
               &inputs.scaled[first_input + (word * 8)], inputs.kMost);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < 2 * kRows; ++i) {
    const auto [scale, offset] = ReadGroupScales(line, i % 2);
    totals[i / 2][i % 2] +=
        (sums.Total(i / 2, i % 2) * scale) + (offset * inputs.group_sums[first_input / kInt4Group][i / 2]);
  }
}

template <int kRows>
void MultiplyFewRowsByInt4(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  Int4Inputs<kRows> inputs;
  for (std::int64_t first = 0; first < matrix.inputs; first += inputs.kMost) {
    const std::int64_t count = std::min(inputs.kMost, matrix.inputs - first);
    inputs.Prepare(x.data + first, x.stride, count);
    for (std::int64_t output = 0; output < matrix.outputs; output += kPanelWidth) {
      const char* line = matrix.data + (output / kPanelWidth * matrix.panel_bytes) +
                         OffsetOfInput(PanelFormat::kInt4, first);
      std::array<Line, kRows> totals{};
      for (std::int64_t input = 0; input < count; input += kInt4Group) {
        AddInt4Group<kRows>(line, inputs, input, totals);
        line += OffsetOfInput(PanelFormat::kInt4, kInt4Group);
      }
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        WriteOutputs(totals[row][0], totals[row][1], y.data + (row * y.stride) + output,
                     matrix.outputs - output, adds || first > 0);
      }
    }
  }
}

// For up to kRows rows.
template <PanelFormat kFormat, int kRows = kFewRows>
void MultiplyUpToFewRows(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  if (x.count < kRows) {
    if constexpr (kRows > 1) MultiplyUpToFewRows<kFormat, kRows - 1>(x, matrix, y, adds);
  } else if constexpr (kFormat == PanelFormat::kInt4) {
    MultiplyFewRowsByInt4<kRows>(x, matrix, y, adds);
  } else {
    MultiplyFewRows<kFormat, kRows>(x, matrix, y, adds);
  }
}

}  // namespace regatta::runner::REGATTA_ISA
