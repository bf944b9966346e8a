#pragma once

#include <cstdint>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

// table.cc, with these headers, is compiled once for each instruction set, into the namespace that
// REGATTA_ISA names. It must use nothing from a library that the compiler would not inline: the linker could
// hand that copy, with instructions that the CPU lacks, to the rest of the program.
namespace regatta::runner::REGATTA_ISA {

#ifdef __AVX512F__
inline constexpr std::int64_t kLanes = 16;
#elif defined(__AVX2__)
inline constexpr std::int64_t kLanes = 8;
#else
inline constexpr std::int64_t kLanes = 4;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

using Floats [[gnu::vector_size(kLanes * 4)]] = float;
using Words [[gnu::vector_size(kLanes * 4)]] = std::uint32_t;
using Integers [[gnu::vector_size(kLanes * 4)]] = std::int32_t;

// The same bits as another type.
template <typename To, typename From>
[[gnu::always_inline]] inline To As(From from) {
  return __builtin_bit_cast(To, from);
}

[[gnu::always_inline]] inline Floats Broadcast(float value) { return value - Floats{}; }

// The lanes beyond `count` are zero.
template <typename Vector = Floats>
[[gnu::always_inline]] inline Vector Load(const void* from, std::int64_t count = kLanes) {
  Vector vector{};
  std::memcpy(&vector, from, count * 4);
  return vector;
}

[[gnu::always_inline]] inline void Store(void* to, Floats vector, std::int64_t count = kLanes) {
  std::memcpy(to, &vector, count * 4);
}

// Calls `visit(first, count)` for each vector of a row. Only the last can be short.
[[gnu::always_inline]] inline void ForEachVector(std::int64_t width, const auto& visit) {
  std::int64_t first = 0;
  for (; first + kLanes <= width; first += kLanes) visit(first, kLanes);
  if (first < width) visit(first, width - first);
}

[[gnu::always_inline]] inline float Sum(Floats vector) {
  float sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += vector[lane];
  return sum;
}

[[gnu::always_inline]] inline Floats WidenFp16(const char* halves) {
#ifdef __AVX512F__
  return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(halves)));
#elif defined(__AVX2__)
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(halves)));
#else
  using Shorts [[gnu::vector_size(kLanes * 2)]] = std::int16_t;
  Shorts shorts;
  std::memcpy(&shorts, halves, sizeof shorts);
  // The sign, exponent and fraction move to their places, and the product corrects the exponent's bias.
  return As<Floats>((As<Words>(__builtin_convertvector(shorts, Integers)) << 13) & 0x8fffe000) * 0x1p112F;
#endif
}

}  // namespace regatta::runner::REGATTA_ISA
