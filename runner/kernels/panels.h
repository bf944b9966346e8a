#pragma once

#include <array>

#include "runner/kernels/kernels.h"
#include "runner/kernels/vectors.h"

// Reading the panels that kernels.h describes, and writing a panel's outputs.
namespace regatta::runner::REGATTA_ISA {

// A panel is two vectors wide.
inline constexpr std::int64_t kPanelWidth = 2 * kLanes;
inline constexpr std::int64_t kLineBytes = 4 * kPanelWidth;
using Line = std::array<Floats, 2>;

constexpr bool IsQuantised(PanelFormat format) {
  return format == PanelFormat::kInt8 || format == PanelFormat::kInt4;
}

constexpr int InputsInAWord(PanelFormat format) {
  if (format == PanelFormat::kFp32) return 1;
  if (format == PanelFormat::kInt8) return 4;
  return format == PanelFormat::kInt4 ? 8 : 2;
}

// The bytes from a panel's start to the line of an input or, for int4, to its group's line of scales.
constexpr std::int64_t OffsetOfInput(PanelFormat format, std::int64_t input) {
  const std::int64_t lines = input / InputsInAWord(format);
  if (format == PanelFormat::kInt4) return (lines + (input / kInt4Group)) * kLineBytes;
  return (lines + (format == PanelFormat::kInt8 ? 1 : 0)) * kLineBytes;
}

// The value at `place` of each word in one half of a line, without any scale.
template <PanelFormat kFormat>
[[gnu::always_inline]] inline Floats Unpack(const char* line, int half, int place) {
  if constexpr (kFormat == PanelFormat::kFp16) return WidenFp16(line + (((2 * place) + half) * kLanes * 2));
  const auto words = Load<Words>(line + (half * kLanes * 4));
  if constexpr (kFormat == PanelFormat::kBf16)
    return As<Floats>(place == 0 ? words << 16 : words & 0xffff0000);
  if constexpr (kFormat == PanelFormat::kInt8)
    return __builtin_convertvector(As<Integers>(words << (24 - (8 * place))) >> 24, Floats);
  if constexpr (kFormat == PanelFormat::kInt4)
    return __builtin_convertvector(As<Integers>((words >> (4 * place)) & 15), Floats);
  return As<Floats>(words);
}

// Of an int4 group: a weight is q × scale + offset.
struct GroupScales {
  Floats scale;
  Floats offset;
};

[[gnu::always_inline]] inline GroupScales ReadGroupScales(const char* line, int half) {
  const Floats scale = Unpack<PanelFormat::kBf16>(line, half, 0);
  return {scale, Unpack<PanelFormat::kBf16>(line, half, 1) - (scale * 8)};
}

[[gnu::noinline]] inline void WriteFewerOutputs(Line sums, float* y, std::int64_t outputs, bool adds) {
  for (std::int64_t i = 0; i < outputs; ++i) y[i] = sums[i / kLanes][i % kLanes] + (adds ? y[i] : 0);
}

// `outputs` is how many the matrix has from this panel on.
[[gnu::always_inline]] inline void WriteOutputs(Floats first, Floats second, float* y, std::int64_t outputs,
                                                bool adds) {
  if (outputs < kPanelWidth) {
    WriteFewerOutputs({first, second}, y, outputs, adds);
    return;
  }
  Store(y, adds ? first + Load(y) : first);
  Store(y + kLanes, adds ? second + Load(y + kLanes) : second);
}

}  // namespace regatta::runner::REGATTA_ISA
