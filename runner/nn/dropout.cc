#include "runner/nn/dropout.h"

#include <ATen/ATen.h>

#include <array>
#include <cmath>
#include <span>

namespace regatta::runner {
namespace {

constexpr std::size_t kDrawsInAWord = 4;  // Of 16 bits each.

// SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t NextWord(std::uint64_t& state) {
  std::uint64_t word = state += 0x9e3779b97f4a7c15;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

template <typename Real>
void DrawFactors(std::span<Real> factors, double share) {
  const auto threshold = static_cast<std::uint16_t>(std::lround(share * 0x1p16));
  const std::array choices = {Real(0), static_cast<Real>(1 / (1 - share))};
  auto state = static_cast<std::uint64_t>(at::randint(INT64_MAX, {}, at::kLong).item<std::int64_t>());
  for (std::size_t i = 0; i < factors.size(); i += kDrawsInAWord) {
    const std::uint64_t word = NextWord(state);
#pragma GCC unroll 4
    for (std::size_t draw = 0; draw < kDrawsInAWord; ++draw)
      factors[i + draw] = choices[static_cast<std::uint16_t>(word >> (16 * draw)) >= threshold ? 1 : 0];
  }
}

}  // namespace

at::Tensor Dropout(const at::Tensor& x, Pass pass, double share) {
  if (!pass.trains || !pass.drops || share == 0) return x;
  if (pass.compiled) return std::get<0>(at::native_dropout(x, share, /*train=*/true));
  // Without MKL, PyTorch takes two numbers from a Mersenne twister for each element.
  if (!pass.tuned || !x.is_cpu()) return at::dropout(x, share, /*train=*/true);
  const std::size_t count = (x.numel() + kDrawsInAWord - 1) / kDrawsInAWord * kDrawsInAWord;
  const at::Tensor factors = at::empty({static_cast<std::int64_t>(count)}, x.options());
  if (x.scalar_type() == at::kFloat) {
    DrawFactors(std::span(factors.data_ptr<float>(), count), share);
  } else if (x.scalar_type() == at::kHalf) {
    DrawFactors(std::span(factors.data_ptr<at::Half>(), count), share);
  } else {
    DrawFactors(std::span(factors.data_ptr<at::BFloat16>(), count), share);
  }
  return x * factors.narrow(0, 0, x.numel()).view(x.sizes());
}

}  // namespace regatta::runner
