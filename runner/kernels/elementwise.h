#pragma once

#include <algorithm>
#include <numbers>

#include "runner/kernels/vectors.h"

// The steps between the products. kernels.h says what each does.
namespace regatta::runner::REGATTA_ISA {

// Within two parts in ten million, for arguments between -60 and 60. Others count as the nearer of those,
// which keeps later products clear of the denormal numbers that some CPUs are slow with.
[[gnu::always_inline]] inline Floats Exp(Floats x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest whole number in the lowest bits.
  x = x < -60 ? Broadcast(-60) : x;
  x = x > 60 ? Broadcast(60) : x;
  const Floats rounded = (x * std::numbers::log2e_v<float>)+kRounder;  // In powers of two.
  const Floats power = rounded - kRounder;
  // ln 2 comes in two parts, so that the first product is exact.
  constexpr float kLn2High = 11.0F / 16;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const Floats rest = x - (power * kLn2High) - (power * kLn2Low);
  Floats series = Broadcast(1.0F / 720);
#pragma GCC unroll 6
  for (const float factor : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = (series * rest) + factor;
  return series * As<Floats>((As<Words>(rounded) + 127) << 23);
}

[[gnu::flatten]] inline void Normalize(const float* x, const float* gain, float epsilon, std::int64_t width,
                                       float* y) {
  Floats squares{};
  ForEachVector(width, [&](std::int64_t i, std::int64_t n) { squares += Load(x + i, n) * Load(x + i, n); });
  const float scale = 1 / __builtin_sqrtf((Sum(squares) / static_cast<float>(width)) + epsilon);
  ForEachVector(width, [&](std::int64_t i, std::int64_t n) {
    Store(y + i, Load(x + i, n) * scale * Load(gain + i, n), n);
  });
}

[[gnu::flatten]] inline void Gate(float* gate, const float* up, std::int64_t width) {
  ForEachVector(width, [&](std::int64_t i, std::int64_t n) {
    const Floats x = Load(gate + i, n);
    Store(gate + i, x * Load(up + i, n) / (1 + Exp(-x)), n);
  });
}

[[gnu::flatten]] inline void Rotate(float* head, const float* cosines, const float* sines, std::int64_t half,
                                    float scale) {
  ForEachVector(half, [&](std::int64_t i, std::int64_t n) {
    const Floats first = Load(head + i, n) * scale;
    const Floats second = Load(head + half + i, n) * scale;
    Store(head + i, (first * Load(cosines + i, n)) - (second * Load(sines + i, n)), n);
    Store(head + half + i, (second * Load(cosines + i, n)) + (first * Load(sines + i, n)), n);
  });
}

[[gnu::flatten]] inline void Softmax(float* scores, std::int64_t count) {
  const std::int64_t whole = count / kLanes * kLanes;
  Floats highest_in_lane = Broadcast(scores[0]);
  for (std::int64_t i = 0; i < whole; i += kLanes)
    highest_in_lane = Load(scores + i) > highest_in_lane ? Load(scores + i) : highest_in_lane;
  float highest = scores[0];
  for (int lane = 0; lane < kLanes; ++lane) highest = std::max<float>(highest, highest_in_lane[lane]);
  for (std::int64_t i = whole; i < count; ++i) highest = std::max(highest, scores[i]);

  Floats sums{};
  ForEachVector(count, [&](std::int64_t i, std::int64_t n) {
    Store(scores + i, Exp(Load(scores + i, n) - highest), n);
    sums += Load(scores + i, n);
  });
  const float scale = 1 / Sum(sums);
  ForEachVector(count,
                [&](std::int64_t i, std::int64_t n) { Store(scores + i, Load(scores + i, n) * scale, n); });
}

}  // namespace regatta::runner::REGATTA_ISA
